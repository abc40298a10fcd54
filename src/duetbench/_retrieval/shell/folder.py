"""The one folder that the shell knows."""

import re
from collections.abc import Mapping, Sequence

from duetbench._core.episode.documents import Document

INDEX = "INDEX.md"


def laid_out(documents: Sequence[Document]) -> Mapping[str, str]:
    """Files by name, in order of name, as tau2-bench exports them."""
    files, entries = {INDEX: ""}, []
    for document in documents:
        stem = re.sub(r"[^\w.-]", "_", document.id.replace("..", "_")).lstrip(".-")
        while f"{stem}.md" in files or not stem:
            stem += "_"
        files[f"{stem}.md"] = f"# {document.title}\n\n{document.content}"
        entries.append(f"- **{stem}.md** - {document.title}\n")
    heading = f"# Knowledge Base Index\n\n**Total documents:** {len(documents)}\n\n## Documents\n\n"
    files[INDEX] = heading + "".join(entries)
    return dict(sorted(files.items()))
