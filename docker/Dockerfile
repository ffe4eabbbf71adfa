FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/paribus \
    && /opt/paribus/bin/pip install --no-cache-dir --constraint /source/requirements-dev.txt "/source[mysql,s3]"

FROM python:3.11-slim
COPY --from=build /opt/paribus /opt/paribus
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --no-create-home paribus \
    && install -d -o paribus -g paribus /data/home /data/files /data/locks /data/backups
USER 10001
ENV PATH=/opt/paribus/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    PARIBUS_HOME=/data/home \
    PARIBUS_FILES=/data/files \
    PARIBUS_LOCK_DIR=/data/locks
WORKDIR /data/backups
EXPOSE 8000
CMD ["paribus", "serve", "--host", "0.0.0.0", "--port", "8000"]
