# One image for the UI, the daemon, the workers and the command line. Build it from the repository's root.
FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/fleet-pipeline UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-default-groups --all-extras --no-install-project
COPY README.md ./
COPY fleet_pipeline fleet_pipeline
RUN uv sync --locked --no-default-groups --all-extras --no-editable

FROM python:3.13-slim
RUN useradd --create-home --uid 1000 fleet
COPY --from=build /opt/fleet-pipeline /opt/fleet-pipeline
COPY workspace.yaml deploy/dagster.yaml deploy/dagster_celery_config.py /home/fleet/
ENV PATH=/opt/fleet-pipeline/bin:$PATH DAGSTER_HOME=/home/fleet FLEET_HOME=/home/fleet/.fleet
USER 1000
WORKDIR /home/fleet
CMD ["fleet-pipeline", "--help"]
