"""What this machine can do quickly."""

import os

import torch


def core_count() -> int:
    return torch.get_num_threads()


def cpu_has_bf16() -> bool:
    """Whether the CPU multiplies bf16 natively. Emulated bf16 is slower than fp32. `LASER_HF_BF16=0` says no."""
    if os.environ.get("LASER_HF_BF16") == "0":
        return False
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name, False) for name in ("avx512_bf16", "amx_bf16"))


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fast_dtype(device: torch.device) -> torch.dtype:
    """The quickest type in which `device` multiplies matrices without a loss of accuracy."""
    match device.type:
        case "cpu":
            native = cpu_has_bf16()
        case "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        case _:
            native = False
    return torch.bfloat16 if native else torch.float32
