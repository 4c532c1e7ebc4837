import * as ww from "warpweft";

type T = ww.Tensor;
type Model = ww.onnx.Model;

// MiniLM gives a state for each token. `mask` is 0 on padding.
export async function statesOf(model: Model, ids: T, mask: T) {
  const outputs = await ww.scope(() =>
    model.run({
      input_ids: ids,
      attention_mask: mask,
      token_type_ids: ww.zerosLike(ids),
    }),
  );
  return outputs.last_hidden_state as T;
}

// A sentence is the direction of its tokens' mean.
function directions(states: T, mask: T) {
  const sums = states.mul(mask.expandDims(-1)).sum({ axis: 1 });
  return sums.div(sums.vecdot(sums).sqrt().expandDims(-1));
}

export const embed = ww.compile(directions);

// One plan pools the query, scores every sentence and picks five.
export const nearest = ww.compile((states, mask, sentences) => {
  const cosines = sentences.vecdot(directions(states, mask));
  return cosines.topk(Math.min(5, cosines.size));
});
