"""Prints, as JSON, where all-MiniLM-L6-v2 is and what ONNX Runtime gives for a few inputs.

The browser's tests compare with it.
"""

import json
import sys

import onnxruntime
from minilm import model_path, random_tokens

# Short, since the browser's WebGPU adapter may be a software one.
BATCHES_AND_LENGTHS = [(1, 1), (2, 17)]


def main() -> None:
    model = model_path()
    session = onnxruntime.InferenceSession(model)
    cases = []
    for batch, length in BATCHES_AND_LENGTHS:
        tokens = random_tokens(batch, length)
        (output,) = session.run(None, tokens)
        inputs = {name: values.tolist() for name, values in tokens.items()}
        cases.append({"inputs": inputs, "output": output.tolist()})
    json.dump({"model": model, "cases": cases}, sys.stdout)


if __name__ == "__main__":
    main()
