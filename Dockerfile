# One image for every service: `docker run IMAGE serve intake`.
FROM python:3.14-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY cli cli
COPY services services
COPY shared shared
RUN python -m venv /opt/kycflow \
    && /opt/kycflow/bin/pip install --no-cache-dir --constraint constraints.txt .
# With --build-arg FACE_MODELS=no, mount them instead and set KYC_MODELS_DIR.
ARG FACE_MODELS=yes
RUN [ "$FACE_MODELS" = no ] || XDG_CACHE_HOME=/opt/kycflow/cache /opt/kycflow/bin/python -c \
    "from kyc_shared.face_models import ensure_face_models; ensure_face_models()"

FROM python:3.14-slim
COPY --from=build /opt/kycflow /opt/kycflow
# All that a service writes goes under /tmp, so the rest of the image can be read-only.
ENV PATH=/opt/kycflow/bin:$PATH \
    HOME=/tmp \
    KYC_DATA_DIR=/tmp/kycflow \
    KYC_HOST=0.0.0.0 \
    KYC_MODELS_DIR=/opt/kycflow/cache/kycflow/models \
    KYC_SECRETS_DIR=/run/secrets
RUN useradd --uid 10001 --home-dir /tmp --no-create-home kyc && mkdir -p /run/secrets
USER 10001
EXPOSE 8400 8401 8402 9400
ENTRYPOINT ["kyc"]
CMD ["--help"]
