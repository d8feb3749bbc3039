# From the root of the repository: docker build -f deploy/Dockerfile -t hns .

FROM python:3.11-slim AS build
RUN python -m venv /opt/hns
WORKDIR /source
COPY requirements.txt .
RUN /opt/hns/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
RUN /opt/hns/bin/pip install --no-cache-dir --no-deps .
# Compiles the formula engine, which no process of the image may write.
RUN /opt/hns/bin/python -I -c "import hns.calculators.wasm"

FROM python:3.11-slim
# The image's standard library comes without bytecode, and no process here may write it: each would compile it anew.
RUN python -m compileall -q -x '/(test|tests|site-packages)/' "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
RUN useradd --uid 10001 --no-create-home hns && install -d -o hns -m 700 /var/lib/hns
COPY --from=build /opt/hns /opt/hns
ENV PATH=/opt/hns/bin:$PATH HNS_HOME=/var/lib/hns HNS_HOST=0.0.0.0
USER hns
WORKDIR /var/lib/hns
VOLUME /var/lib/hns
EXPOSE 8000
ENTRYPOINT ["hns"]
CMD ["serve"]
