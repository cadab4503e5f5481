"""Google's Firestore emulator. It keeps nothing through a restart."""

import secrets
from pathlib import Path

from fleet_pipeline_tests.services.process import HOST, ServerProcess, ServiceMissing, find_program

ADVICE = "install the Google Cloud CLI and Java, then gcloud components install cloud-firestore-emulator"
MAIN_CLASS = "com.google.cloud.datastore.emulator.firestore.CloudFirestore"


class FirestoreEmulator(ServerProcess):
    def __init__(self):
        super().__init__()
        # Run without gcloud, which would look for credentials and updates, and leave Java behind.
        sdk = Path(find_program("gcloud", ADVICE)).resolve().parents[1]
        self.jar = sdk / "platform/cloud-firestore-emulator/cloud-firestore-emulator.jar"
        if not self.jar.exists():
            raise ServiceMissing(f"The Firestore emulator is not installed: {ADVICE}")
        self.java = find_program("java", ADVICE)
        self.host = f"{HOST}:{self.port}"

    def command(self):
        java = [self.java, "-Duser.language=en", "-XX:TieredStopAtLevel=1", "-cp", self.jar, MAIN_CLASS]
        return [*java, "start", f"--host={HOST}", f"--port={self.port}"]

    def create_project(self):
        """The environment variables of an empty project."""
        return {"FIRESTORE_EMULATOR_HOST": self.host, "GOOGLE_CLOUD_PROJECT": f"demo-{secrets.token_hex(6)}"}
