"""Find or download a GGUF model, and serve it with llama.cpp inside this process."""

import atexit
import re
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

from headway.errors import UsageError, require
from headway.models.endpoint import LOCAL_WINDOW, THIS_MACHINE, Endpoint, ModelProfile, reply_room
from headway.models.providers import openai_compatible

DEFAULT_FILE = "unsloth/Qwen3.5-4B-GGUF/Qwen3.5-4B-Q4_K_M.gguf"
TEMPERATURE = 0.1  # At llama.cpp's own 0.8, a small model often misreads a row that it has in front of it.
_ON_THE_HUB = re.compile(r"(?P<repo>\w[\w.-]*/[\w.-]+)(?:/(?P<file>.+\.gguf)|:(?P<quantization>\w+))?")
_SHARD = re.compile(r"-\d{5}-of-\d{5}\.gguf$")

_servers: list[Any] = []


def load(source: str, window: int | None, notify: Callable[[str], None]) -> Endpoint:
    import httpx

    llama = require("xllamacpp", "local")
    path = find_file(source or DEFAULT_FILE, notify)
    notify(f"Loading {path.name}.")
    key = secrets.token_urlsafe()
    url = _serve(llama, path, window or LOCAL_WINDOW, key)
    # The server lowers the window to the one that the model was trained with.
    served = httpx.get(f"{url}/props", headers={"Authorization": f"Bearer {key}"}, trust_env=False).json()
    window = min(window or LOCAL_WINDOW, int(served["default_generation_settings"]["n_ctx"]))
    return Endpoint(
        chat=openai_compatible(path.stem, f"{url}/v1", key, max_tokens=reply_room(window)),
        dialect="openai",
        name=f"local:{path.name}",
        where=THIS_MACHINE,
        # The option only constrains sampling. Each prompt describes its reply, in fewer tokens than a schema.
        profile=ModelProfile(window, schema_as_option=True, schema_in_prompt=False),
        price=None,
        max_output=reply_room(window),
        is_local=True,
        is_free=True,
        thinking_default=False,
    )


def _serve(llama: Any, path: Path, window: int, key: str) -> str:
    params = llama.CommonParams()
    params.model.path = str(path)
    params.n_ctx = window
    params.verbosity = -1
    params.enable_reasoning = 0
    params.default_template_kwargs = {"enable_thinking": "false"}
    params.sampling.temp = TEMPERATURE
    params.cache_ram_mib = 512
    # The server needs a key, since other users and web pages can reach a loopback port.
    params.api_keys = [key]
    params.ui = params.endpoint_slots = False
    try:
        _servers.append(llama.Server(params))
    except RuntimeError as error:
        raise UsageError(
            f"llama.cpp could not load {path}. The file may be damaged, too new for the installed "
            "xllamacpp, or too large for this machine's memory."
        ) from error
    atexit.register(_servers.clear)
    return str(_servers[-1].listening_address)


def find_file(source: str, notify: Callable[[str], None]) -> Path:
    path = Path(source).expanduser()
    if not path.exists():
        named = _ON_THE_HUB.fullmatch(source)
        if not named or named["repo"].endswith(".gguf") or Path(named["repo"]).is_dir():
            raise UsageError(f"There is no file {path}. Give local:FILE.gguf or local:OWNER/REPOSITORY.")
        path = _download(named["repo"], named["file"], named["quantization"], notify)
    try:
        with path.open("rb") as file:
            if file.read(4) == b"GGUF":
                return path
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({error.strerror}). Give local:FILE.gguf.") from error
    raise UsageError(f"{path} is not a GGUF model. Give local:FILE.gguf or local:OWNER/REPOSITORY.")


def _download(repo: str, file: str | None, quantization: str | None, notify: Callable[[str], None]) -> Path:
    hub = require("huggingface_hub", "local")
    wanted = file or quantization or "Q4_K_M"
    try:
        folder = Path(hub.snapshot_download(repo, local_files_only=True))
        cached = [path.relative_to(folder).as_posix() for path in folder.rglob("*.gguf")]
    except OSError:
        cached = []
    if files := choose_files(cached, wanted):
        return folder / files[0]
    try:
        offered = [file] if file and not _SHARD.search(file) else hub.list_repo_files(repo)
        if not (
            files := choose_files(offered, wanted)
            or (choose_files(offered, "") if wanted == "Q4_K_M" else [])
        ):
            raise UsageError(f"{repo} has no GGUF file matching {wanted}. Give local:{repo}/FILE.gguf.")
        notify(f"Downloading {files[0]} from {repo}. This happens once.")
        paths = [hub.hf_hub_download(repo, name) for name in files]
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(
            f"Could not download {repo} ({type(error).__name__}). Check its name, the network and the disk, "
            "or download a GGUF file and give local:FILE.gguf."
        ) from error
    return Path(paths[0])


def choose_files(names: list[str], wanted: str) -> list[str]:
    """The file, or all the shards, of the first model whose name contains `wanted`."""
    models = sorted(name for name in names if name.endswith(".gguf") and "mmproj" not in name.lower())
    first = next((name for name in models if wanted.lower() in name.lower()), None)
    if not first:
        return []
    shards = [name for name in models if _SHARD.sub("", name) == _SHARD.sub("", first)]
    return shards if not _SHARD.search(first) or len(shards) == int(first[-10:-5]) else []
