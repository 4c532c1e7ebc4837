"""Prints the tokens a second of SmolLM2 in PyTorch on the CPU, timed as `generate` times itself.

Usage: python pytorch_speed.py PROMPT TOKENS. It needs torch and transformers.
"""

import sys
from time import perf_counter

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"


def report(prompt: list[int], count: int, dtype: torch.dtype) -> None:
    model = AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype=dtype)
    unread, cache, times = prompt, None, [perf_counter()]
    for _ in range(count):
        output = model(torch.tensor([unread]), past_key_values=cache, logits_to_keep=1)
        unread, cache = [int(output.logits[0, -1].argmax())], output.past_key_values
        times.append(perf_counter())
    reading = len(prompt) / (times[1] - times[0])
    writing = (count - 1) / (times[-1] - times[1])
    print(
        f"In {dtype}: read {len(prompt)} tokens at {reading:.0f} a second,"
        f" then {count - 1} at {writing:.1f} a second"
    )


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    tokens = AutoTokenizer.from_pretrained(SMOLLM2).apply_chat_template(
        [{"role": "user", "content": sys.argv[1]}],
        add_generation_prompt=True,
        return_dict=False,
    )
    for precision in (torch.float32, torch.bfloat16):
        report(tokens, int(sys.argv[2]), precision)
