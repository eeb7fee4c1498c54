"""Everything that runs on a laptop or a server."""

import os

# Or onnxruntime describes this machine to Microsoft. It must be set before the first import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
