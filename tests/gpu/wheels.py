"""Prints the folders of this Python's NVIDIA wheels that hold cuBLASLt or NCCL, as a search path.

They are nvidia/cu13/lib and nvidia/nccl/lib, and for CUDA 12 nvidia/cublas/lib. Nothing is imported
from them, so this takes no time.
"""

import sys
from pathlib import Path

folders = {str(library.parent): None for root in sys.path for name in ("cublasLt", "nccl")
           for library in sorted(Path(root).glob(f"nvidia/*/lib/lib{name}.so.*"))}
print(":".join(folders))
