"""What this machine can do quickly."""

import ctypes
import os
import platform

import torch

# From malloc.h.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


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


def return_large_blocks() -> None:
    """Make the whole process give large blocks back at once. glibc would hoard scans' buffers, thread by thread."""
    if platform.libc_ver()[0] == "glibc":
        for setting, size in [(M_MMAP_THRESHOLD, 1 << 20), (M_TRIM_THRESHOLD, 8 << 20)]:
            ctypes.CDLL(None).mallopt(setting, size)
