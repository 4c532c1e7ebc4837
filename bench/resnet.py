"""Runs ResNet-50 through `warpweft run` and checks it against ONNX Runtime.

Usage: python bench/resnet.py PATH_TO_WARPWEFT [BACKEND ...] [--time]

The graph is the one among the onnx package's test data. It comes with no weights, so it
is given seeded random ones.
"""

import sys
from pathlib import Path

import numpy as np
from onnx_checks import (
    Array,
    Inputs,
    largest_error,
    onnx_runtime,
    parse_arguments,
    print_times,
    run_warpweft,
    verdict,
)

import onnx
from onnx import numpy_helper

# On the probabilities' logarithms, so that every class counts.
TOLERANCE = 1e-3
MULTIPLY_ADDS = 4_089_184_256
GRAPH = Path(onnx.__file__).parent / "backend/test/data/light/light_resnet50.onnx"
MODEL = Path(__file__).resolve().parent.parent / "target/bench/resnet50.onnx"


def random_weight(name: str, shape: Array, generator: np.random.Generator) -> Array:
    """Scaled so that the activations stay near 1 through all the layers."""
    if name.endswith("_w_0"):
        return generator.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape)
    if name.endswith("branch2c_bn_s_0"):
        # Each block adds this branch to what it was given.
        return generator.uniform(0.1, 0.3, shape)
    if name.endswith(("_bn_s_0", "_bn_riv_0")):
        return generator.uniform(0.7, 1.3, shape)
    return generator.normal(0, 0.1, shape)


def with_weights() -> onnx.ModelProto:
    model, generator = onnx.load(GRAPH), np.random.default_rng(50)
    graph = model.graph
    values = {it.name: numpy_helper.to_array(it) for it in graph.initializer}
    # Most weights are there only as a shape, which a node fills with one number.
    shapes = {name: np.array(it.shape) for name, it in values.items()}
    for node in [it for it in graph.node if it.op_type == "ConstantOfShape"]:
        shapes[node.output[0]] = values[node.input[0]]
        graph.node.remove(node)

    del graph.initializer[:], graph.input[1:]
    for name in sorted({it for node in graph.node for it in node.input} & set(shapes)):
        if name in values and values[name].dtype == np.int64:
            value = np.array([-1, *values[name][1:]])  # A reshape, now for any batch.
        else:
            value = random_weight(name, shapes[name], generator).astype(np.float32)
        graph.initializer.append(numpy_helper.from_array(value, name))
    for port in (*graph.input, *graph.output):
        port.type.tensor_type.shape.dim[0].dim_param = "batch"
    # From this version on, weights need not be listed as inputs.
    model.ir_version = 4
    return model


def model_path() -> str:
    """The file is made on first use, and again if this script is newer."""
    if not MODEL.exists() or MODEL.stat().st_mtime < Path(__file__).stat().st_mtime:
        MODEL.parent.mkdir(parents=True, exist_ok=True)
        unfinished = MODEL.with_suffix(".partial")
        unfinished.write_bytes(with_weights().SerializeToString())
        unfinished.replace(MODEL)
    return str(MODEL)


def random_images(batch: int) -> Inputs:
    generator = np.random.default_rng(batch)
    return {"gpu_0/data_0": generator.standard_normal((batch, 3, 224, 224), np.float32)}


def main() -> None:
    arguments = parse_arguments(__doc__)
    model, image, failures = model_path(), random_images(1), 0
    (expected,) = onnx_runtime(model).run(None, image)
    for backend in arguments.backends:
        _, output = run_warpweft(arguments.command, model, image, "--backend", backend)
        error = largest_error(np.log(output), np.log(expected))
        failures += not verdict(
            error <= TOLERANCE,
            backend,
            f"probabilities from {expected.min():.0e} to {expected.max():.2f},"
            f" largest error of their logarithms {error:.1e}",
        )
    if arguments.time:
        print_times(arguments.command, model, image)
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
