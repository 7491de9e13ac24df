"""Loads the contract's messages and services straight from the .proto file."""

import os
import sys
from pathlib import Path
from typing import Any

import grpc

sys.path.append(os.environ.get("CELPACK_PROTO") or str(Path(__file__).parent / "../../proto"))

pb: Any
rpc: Any
pb, rpc = grpc.protos_and_services("celpack/plugin/v1/plugin.proto")
