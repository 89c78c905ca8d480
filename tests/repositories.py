"""Small git repositories for tests."""
import os
import subprocess

QUIET_GIT = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_SYSTEM": "/dev/null", "GIT_AUTHOR_NAME": "tests",
             "GIT_AUTHOR_EMAIL": "tests@example.org", "GIT_COMMITTER_NAME": "tests",
             "GIT_COMMITTER_EMAIL": "tests@example.org"}


class Repository:
    def __init__(self, folder, *init_words):
        self.folder = folder
        self.commits = 0
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main", *init_words)

    def git(self, *words):
        done = subprocess.run(["git", "-c", "protocol.file.allow=always", *map(str, words)], cwd=self.folder, text=True,
                              env={**os.environ, **QUIET_GIT}, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, files=None):
        """Writes the files, removes those given as None, and gives the new commit's hash."""
        for name, text in (files or {}).items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                path.unlink()
            else:
                path.write_text(f"{text}\n")
            self.git("add", "--", name)
        self.commits += 1
        self.git("commit", "-q", "--allow-empty", "-m", f"Change {self.commits}")
        return self.git("rev-parse", "HEAD")

    def snapshot(self):
        """Every file, those of .git included, with its bytes and time. git freshens the times of borrowed objects."""
        return {path: (path.read_bytes(), "objects" in path.parts or path.stat().st_mtime_ns)
                for path in self.folder.rglob("*") if path.is_file()}
