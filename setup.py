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
    python_requires=">=3.11",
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
        "av>=18",
        "click>=8.2",
        "defusedxml>=0.7",
        "hdfs>=2.7",
        "jinja2>=3.1",
        "librosa>=0.11",
        "mrjob==0.7.4",
        "msgspec>=0.19",
        "numba>=0.62",
        "numpy>=2",
        "opencv-python-headless>=4.12",
        "packaging>=24",
        "pillow>=11.3",
        "prometheus-client>=0.21",
        "pyarrow>=21",
        "requests>=2.32",
        "scikit-learn>=1.6",
        "scipy>=1.14",
        "tenacity>=9",
        "tqdm>=4.67",
        "urllib3>=2.2",
        # mrjob imports distutils and pipes, which left the standard library.
        "setuptools; python_version >= '3.12'",
        "standard-pipes; python_version >= '3.13'",
    ],
    extras_require={
        "emr": ["boto3>=1.36"],
        "neural": ["protobuf", "sentencepiece", "torch>=2.6", "transformers>=5"],
        "text": ["nltk>=3.9", "rdflib>=7", "spacy>=3.8", "yt-dlp"],
        "web": ["cachetools>=6", "fastapi>=0.115", "python-multipart>=0.0.20", "uvicorn>=0.34"],
        "spark": ["pyspark>=4"],
        "dev": [
            "boto3>=1.36",
            "httpx",
            "import-linter",
            "moto[server]",
            "mypy",
            "otio-cmx3600-adapter",
            "playwright",
            "pytest",
            "pytest-xdist",
            "ruff",
            "scikit-image",
        ],
        "bench": ["asmk", "faiss-cpu", "psutil"],
    },
    entry_points={"console_scripts": ["reelsift = reelsift.cli.main:main"]},
)
