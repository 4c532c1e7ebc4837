"""Writes expected.json from independent implementations of the two models.

It needs torch 2.13, transformers 5.27 and tokenizers 0.23.
"""

import json
from pathlib import Path

import torch
from tokenizers import Tokenizer
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
MINILM = "Xenova/all-MiniLM-L6-v2"
MINILM_SOURCE = "sentence-transformers/all-MiniLM-L6-v2"

TEXTS = [
    "",
    "Hello, world! It's Ada's, isn't it? WE'LL see...",
    "In 1969, 3.14159 + 2,718 = $2721.14 (about 100%), x\u00b2 \u00bd \u0664\u0662 a1b22",
    "  two spaces,\ttabs\n\n\nlines \r\n and no\u00a0break\u3000wide   ",
    "Caf\u00e9 nai\u0308ve \u00c5NGSTR\u00d6M Stra\u00dfe \u0130stanbul \ufb01n",
    "\u039f\u0394\u039f\u03a3 \u041f\u0440\u0438\u0432\u0435\u0442 \u0928\u092e\u0938\u094d\u0924\u0947",
    "\u6771\u4eac\u306f\u5927\u304d\u3044\u3002\ud55c\uad6d\uc5b4 abc\u4e2d\u6587def",
    "smile\U0001f642 \U0001f468\u200d\U0001f467 \u201cquotes\u201d \u2014 \u00a9\u20ac5",
    "<|im_start|>user\nhi<|im_end|><|endoftext|> [CLS] a [SEP] [MASK]",
    "nul\x00 eot\x04 bell\x07 soft\u00adhyphen zero\u200bwidth \ufffd",
    "fn main() { let x_y = a[0] ^ ~b | `c`; } // https://example.org/a?b=c#d",
    "z" * 101 + " antidisestablishmentarianism",
    "so " * 260,
]
QUESTION = "Why is the sky blue? Explain it in 3 sentences."
QUERY = "What should I feed my kitten?"
PASSAGES = [
    "Young cats need small meals of meat several times a day.",
    "The train to the coast leaves at noon.",
    "Puppies chew everything.",
    (
        "Bread rises because yeast gives off gas, which the gluten in the dough traps in"
        " thousands of small bubbles while it rests in a warm place."
    ),
    "Interest rates fell again.",
]


def tokens():
    pairs, pieces = (Tokenizer.from_pretrained(name) for name in (SMOLLM2, MINILM))
    pieces.no_padding()
    pieces.enable_truncation(256)
    # Text that spells a special token stays text.
    pairs.encode_special_tokens = pieces.encode_special_tokens = True
    return [[text, pairs.encode(text).ids, pieces.encode(text).ids] for text in TEXTS]


def chat():
    """The question, its tokens in the chat template, and 32 greedy tokens with their logits."""
    prompt = AutoTokenizer.from_pretrained(SMOLLM2).apply_chat_template(
        [{"role": "user", "content": QUESTION}],
        add_generation_prompt=True,
        return_dict=False,
    )
    model = AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype=torch.float32)
    unread, cache, answer = prompt, None, []
    for _ in range(32):
        output = model(torch.tensor([unread]), past_key_values=cache, use_cache=True)
        logit, token = output.logits[0, -1].max(0)
        answer.append([token.item(), round(logit.item(), 5)])
        unread, cache = [token.item()], output.past_key_values
    return [QUESTION, prompt, answer]


def search():
    """The passages, the query, and the places and cosines of the best four."""
    tokenizer = AutoTokenizer.from_pretrained(MINILM_SOURCE)
    inputs = tokenizer([QUERY, *PASSAGES], padding=True, return_tensors="pt")
    states = AutoModel.from_pretrained(MINILM_SOURCE)(**inputs).last_hidden_state
    mask = inputs["attention_mask"][..., None]
    means = (states * mask).sum(1) / mask.sum(1)
    cosines, places = torch.cosine_similarity(means[:1], means[1:]).topk(4)
    best = [[at.item(), round(it.item(), 6)] for at, it in zip(places, cosines)]
    return [PASSAGES, QUERY, best]


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    parts = [
        f'"{part.__name__}": {json.dumps(part())}' for part in (tokens, chat, search)
    ]
    Path(__file__).with_name("expected.json").write_text(
        "{\n" + ",\n".join(parts) + "\n}\n"
    )
