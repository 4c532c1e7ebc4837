"""The ONNX models that are timed through `warpweft run`, beside ONNX Runtime."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import minilm
import resnet
from onnx_checks import Inputs


@dataclass(frozen=True)
class Model:
    target: float
    path: Callable[[], str]
    inputs: Callable[[], Inputs]
    # The multiply-adds of its products, where they are in f32.
    operations: int | None


TOKENS = partial(minilm.random_tokens, 1, 128)
# For each of 6 layers and 128 tokens: 4 projections, 2 wide layers and attention.
MINILM_OPERATIONS = 6 * 128 * 384 * (4 * 384 + 2 * 1536 + 2 * 128)
MODELS = {
    "minilm": Model(1.0, minilm.model_path, TOKENS, MINILM_OPERATIONS),
    "minilm-int8": Model(1.0, partial(minilm.model_path, True), TOKENS, None),
    "resnet50": Model(
        0.7, resnet.model_path, partial(resnet.random_images, 1), resnet.MULTIPLY_ADDS
    ),
}
