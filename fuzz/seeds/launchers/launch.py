import os, shlex, subprocess

class Crew:
    @staticmethod
    async def tmux(*args: str, quiet=False) -> None:
        subprocess.run(["tmux", "-L", "crew", *args], check=not quiet)

for name, port in {"web": 80}.items():
	match name:
		case "web" | [_, *_]: os.system(f"serve {port:#x} {{a}} {shlex.quote(name)!r} &")
script = r'''
cd / \
''' + b"\x41" % (lambda x: x)  # a comment
