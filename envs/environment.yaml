# roadtest's dependencies. docs/clusters.md shows how to use it.
name: roadtest
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - c-compiler
  - pip:
      - torch==2.13.0
      - google-crc32c>=1.6
      - imageio-ffmpeg>=0.5
      - matplotlib>=3.8
      - msgspec>=0.19
      - numba>=0.61
      - numpy>=1.26.4
      - opencv-python-headless>=4.10.0.84
      - pandas>=2.2.3
      - protobuf>=5.26.1
      - psutil>=5.9.4
      - pyarrow>=17
      - pyyaml>=6
      - rich>=13
      - scipy>=1.13
      - snakemake>=9.27,<10
      - typer>=0.18
