# Build from the repository's root: docker build -f deploy/Dockerfile -t cocreate .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/cocreate \
    && /opt/cocreate/bin/pip install --no-cache-dir -c constraints.txt ".[fireworks,groq,s3]"
# It is one static file. In /data a volume would hide it.
RUN cp "$(COCREATE_DATA_DIR=/tmp/data /opt/cocreate/bin/cocreate fetch_pandoc)" /opt/cocreate/bin/

FROM python:3.11-slim-bookworm
# The built-in model's engine is linked against libgomp. The fonts are for PDFs.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 fontconfig fonts-noto-cjk fonts-noto-color-emoji \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --home-dir /data --create-home cocreate
COPY --from=build /opt/cocreate /opt/cocreate
ENV PATH=/opt/cocreate/bin:$PATH COCREATE_DATA_DIR=/data COCREATE_LOG_FORMAT=json
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["cocreate", "serve", "--host", "0.0.0.0", "--port", "8000", "--no-browser"]
