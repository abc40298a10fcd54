"""The files of models that run on this machine."""

from pathlib import Path

from duetbench._players.models.chat import Misconfigured

LOCAL = "local/"
"""Starts the name of a model that runs on this machine, where a provider's name would stand."""


def model_file(model: str, *names: str, advice: str) -> Path:
    """The first of `names` in a folder, or else in the Hugging Face repository of that name.

    A file is downloaded once, and after that the network is not asked.
    """
    if (folder := Path(model).expanduser()).is_dir():
        for name in names:
            if (folder / name).is_file():
                return folder / name
        raise Misconfigured(f"The model's folder {folder} has no {' or '.join(names)}.")
    from huggingface_hub import hf_hub_download

    problem = ""
    for offline in (True, False):
        for name in names:
            try:
                return Path(hf_hub_download(model, name, local_files_only=offline))
            except Exception as error:  # Its text can quote a proxy's address, with a password.
                problem = type(error).__name__
    raise Misconfigured(
        f"Cannot get {names[0]} of {model} from Hugging Face ({problem}). Check the name and the "
        f"network, or {advice}."
    )
