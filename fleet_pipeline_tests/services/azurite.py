"""Azurite, Microsoft's emulator of Azure Blob Storage."""

import base64
import secrets

from fleet_pipeline_tests.services.process import HOST, ServerProcess, find_program

# Azurite takes its accounts at start. One for each test lets every test have a container `north`.
ACCOUNTS = 2000


class Azurite(ServerProcess):
    def __init__(self):
        super().__init__()
        self.program = find_program("azurite-blob", "npm install --global azurite")
        self.key = base64.b64encode(secrets.token_bytes(16)).decode()
        self._accounts = [f"fleet{number}" for number in range(ACCOUNTS)]
        self._unused = iter(self._accounts)

    def command(self):
        address = ["--blobHost", HOST, "--blobPort", self.port]
        options = ["--skipApiVersionCheck", "--disableTelemetry", "--silent"]
        return [self.program, *address, "--location", self.folder, *options]

    def environment(self):
        return {"AZURITE_ACCOUNTS": ";".join(f"{account}:{self.key}" for account in self._accounts)}

    def create_storage(self):
        """The environment variables of an empty storage account."""
        return {
            "FLEET_STORAGE_URL": f"http://{HOST}:{self.port}/{next(self._unused)}",
            "FLEET_AZURE_CREDENTIAL": self.key,
        }
