"""gcp-storage-emulator. It ignores preconditions, and the metadata that a copy is given."""

import importlib.util
import json
import secrets
import sys
from urllib.request import Request, urlopen

from fleet_pipeline_tests.services.process import HOST, ServerProcess, ServiceMissing


class GcsEmulator(ServerProcess):
    def __init__(self):
        super().__init__()
        if not importlib.util.find_spec("gcp_storage_emulator"):
            raise ServiceMissing("gcp-storage-emulator is not installed: uv sync")
        self.url = f"http://{HOST}:{self.port}"

    def command(self):
        return [sys.executable, "-m", "gcp_storage_emulator", "start", "--host", HOST, "--port", self.port]

    def environment(self):
        return {"STORAGE_BASE": str(self.folder)}

    def create_storage(self):
        """The environment variables of an empty bucket."""
        bucket = f"fleet-{secrets.token_hex(6)}"
        body = json.dumps({"name": bucket}).encode()
        urlopen(Request(f"{self.url}/storage/v1/b", body, {"Content-Type": "application/json"})).close()
        return {"FLEET_STORAGE_URL": f"gs://{bucket}", "STORAGE_EMULATOR_HOST": self.url}
