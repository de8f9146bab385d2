"""Packaging: lib/, jobs/ and conf/ install as reelsift, reelsift_jobs and reelsift_conf."""

from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="reelsift",
    version="0.1.0",
    description="MapReduce search over large video collections",
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.15",
    packages=[*find_packages("lib"), "reelsift_jobs", "reelsift_conf"],
    package_dir={
        "reelsift": "lib/reelsift",
        "reelsift_jobs": "jobs/reelsift_jobs",
        "reelsift_conf": "conf",
    },
    package_data={
        "reelsift": ["py.typed", "workflows/*.html", "web/static/*"],
        "reelsift_conf": ["presets/*.toml", "*.conf", "*.owl"],
    },
    install_requires=[
        "av>=19.2",
        "click>=8.5",
        "defusedxml>=0.7",
        "hdfs>=2.7",
        "jinja2>=3.1",
        "librosa>=1.1",
        "mrjob==0.7.4",
        "msgspec>=0.23",
        "numba>=0.68",
        "numpy>=2.5",  # numba allows no later one.
        "opencv-python-headless>=5.1",
        "packaging>=26.4",
        "pillow>=13.1",
        "prometheus-client>=0.27",
        "pyarrow>=27",
        "requests>=2.34",
        "scikit-learn>=1.10",
        "scipy>=1.18",
        "tenacity>=9.2",
        "tqdm>=4.70",
        "urllib3>=2.8",
        # mrjob imports distutils and pipes, which left the standard library.
        "setuptools>=84",
        "standard-pipes>=3.13",
    ],
    extras_require={
        "emr": ["boto3>=1.45"],
        "neural": ["protobuf>=7.37", "sentencepiece>=0.2", "torch>=2.16", "transformers>=5.27"],
        "text": ["nltk>=3.10", "rdflib>=7.6", "spacy>=3.8", "yt-dlp>=2026.12"],
        "web": ["cachetools>=8", "fastapi>=0.170", "python-multipart>=0.0.38", "uvicorn>=0.59"],
        "spark": ["pyspark>=4.3"],
        "dev": [
            "boto3>=1.45",
            "httpx",
            "import-linter",
            "moto[server]",
            "mypy",
            "otio-cmx3600-adapter",
            "playwright",
            "pytest",
            "pytest-xdist",
            "ruff",
            "scikit-image>=0.27.0rc1",  # The first with wheels for Python 3.15.
        ],
        "bench": ["asmk", "faiss-cpu", "psutil"],
    },
    entry_points={"console_scripts": ["reelsift = reelsift.cli.main:main"]},
)
