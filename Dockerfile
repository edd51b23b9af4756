FROM python:3.11-slim-bookworm AS build
# PyPI's torch brings several gigabytes of CUDA, which only the GPU worker wants.
ARG TORCH_OPTIONS="--index-url https://download.pytorch.org/whl/cpu"
ARG EXTRAS=postgres,minigrid
ENV PIP_NO_CACHE_DIR=1
WORKDIR /source
RUN python -m venv /opt/goexplore
COPY requirements.txt ./
RUN /opt/goexplore/bin/pip install --constraint requirements.txt --no-deps $TORCH_OPTIONS torch
COPY . ./
RUN /opt/goexplore/bin/pip install --constraint requirements.txt ".[$EXTRAS]"

FROM python:3.11-slim-bookworm
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --create-home --uid 10001 goexplore \
    && install -d -o goexplore -g goexplore /data /secrets/service /secrets/database
COPY --from=build /opt/goexplore /opt/goexplore
ENV PATH=/opt/goexplore/bin:$PATH
USER 10001
WORKDIR /data
EXPOSE 8642
ENTRYPOINT ["goexplore"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8642"]
