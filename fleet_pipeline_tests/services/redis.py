"""A Redis server that keeps nothing."""

from fleet_pipeline_tests.services.process import HOST, ServerProcess, find_program


class Redis(ServerProcess):
    def __init__(self):
        super().__init__()
        self.program = find_program("redis-server", "apt-get install redis-server")
        self.url = f"redis://{HOST}:{self.port}/0"

    def command(self):
        return [self.program, "--bind", HOST, "--port", self.port, "--save", "", "--appendonly", "no"]
