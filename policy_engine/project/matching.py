"""Find the files that a glob matches, looking only where a match could be."""

import os
import stat

from ..model.errors import EvaluationError
from ..model.wording import quoted
from .files import Project
from .paths import glob_matcher, normalise_glob

# Folders that link to one another can have factorially many paths without any loop.
MAX_FOLDER_LINKS = 10_000


def matching_files(project: Project, glob: str) -> list[str]:
    """Give, sorted, every match that is not a directory. One that cannot be read is kept, for the read to refuse."""
    segments = normalise_glob(glob).split("/")
    if ".git" in segments:
        raise EvaluationError(f"`{glob}` reaches into `.git`, which is never searched; use the `git` reader")
    matches = glob_matcher(glob)
    # From the first `**` on, a path's segments no longer line up with the glob's.
    aligned = next((index for index, segment in enumerate(segments) if "**" in segment), len(segments))
    is_unbounded = aligned < len(segments)

    found = []
    links = 0
    folders = [("", 0)]
    while folders:
        prefix, depth = folders.pop()
        segment = segments[depth] if depth < aligned else None
        if depth == aligned:
            segment = segments[depth].partition("**")[0] + "*"
        may_descend = is_unbounded or depth + 1 < len(segments)
        for name in _candidates(project, prefix, segment):
            path = prefix + name
            is_match = matches(_encodable(path)) is not None
            if not (is_match or may_descend):
                continue
            if "\\" in name or (is_match and path != _encodable(path)):
                raise EvaluationError(f"the name {quoted(path)} holds a backslash or is not UTF-8; rename it")
            kind = project.kind(path)
            if kind == "symlink" and _links_to_folder(project, path):
                if _leads_back(project, path) and is_unbounded and depth >= aligned:
                    continue
                kind = "directory"
                links += 1
                if links > MAX_FOLDER_LINKS:
                    raise EvaluationError(f"`{glob}` follows more than {MAX_FOLDER_LINKS} symlinks; narrow it")
            if kind != "directory" and is_match:
                found.append(path)
            elif kind == "directory" and may_descend:
                folders.append((path + "/", depth + 1))
    return sorted(found)


def _candidates(project: Project, prefix: str, segment: str | None) -> list[str]:
    if segment is not None and "*" not in segment and "?" not in segment:
        return [] if project.kind(prefix + segment) == "missing" else [segment]
    names = [name for name in project.names(prefix.removesuffix("/") or ".") if name != ".git"]
    return names if segment is None else [name for name in names if glob_matcher(segment)(_encodable(name))]


def _encodable(path: str) -> str:
    return path.encode("utf-8", "replace").decode()


def _links_to_folder(project: Project, link: str) -> bool:
    # The target may be outside the root, which is harmless if it is a file that does not match.
    try:
        return stat.S_ISDIR(os.stat(os.path.join(project.root, link)).st_mode)
    except PermissionError as error:
        raise EvaluationError(f"cannot look at `{link}`: {error.strerror}", link) from None
    except OSError:
        return False


def _leads_back(project: Project, link: str) -> bool:
    """Tell whether a link's target is a folder on the way to the link. Refuses a target outside the root."""
    target = project.resolve(link)
    steps = link.split("/")
    return any(project.resolve("/".join(steps[:length]) or ".") == target for length in range(len(steps)))
