"""What to do about a Lua package that `require` cannot find."""

# Where `luarocks --local` and Debian put plain Lua. LuaJIT looks in /usr/local by itself.
USER_FOLDER = "~/.luarocks/share/lua/5.1"
FOLDERS = (USER_FOLDER, "/usr/share/lua/5.1")

# Their C dependencies are left out: they could not load, and trepl has `lfs` and `torch`.
_LUAROCKS = "luarocks --lua-version 5.1 --local install --deps-mode none"
_CLONE = "git clone https://github.com"
_PLAIN_LUA = {
    "pl": ("Penlight", f"{_LUAROCKS} penlight"),
    "argcheck": ("argcheck", f"{_CLONE}/torch/argcheck {USER_FOLDER}/argcheck"),
    "class": ("class", f"{_CLONE}/torch/class {USER_FOLDER}/class"),
    "optnet": ("optnet", f"{_CLONE}/fmassa/optimize-net {USER_FOLDER}/optnet"),
}


def advice(module: str, own_packages: list[str]) -> str:
    """Lines for the list of places that `require` has tried."""
    package = module.partition(".")[0]
    if package in own_packages:
        return f"\n\ttrepl's {package} has no module '{module}'"
    if package in _PLAIN_LUA:
        name, command = _PLAIN_LUA[package]
        return f"\n\t{name} is plain Lua, so trepl can load it. To install it:\n\t    {command}"
    return (
        f"\n\ttrepl has no package '{package}'; it has {', '.join(own_packages)}"
        f"\n\tif it is plain Lua, copy it into {USER_FOLDER}, or install it:"
        f"\n\t    {_LUAROCKS} {package}"
        "\n\tif it links to Torch7's C libraries, trepl cannot load it"
    )
