"""What the Lua kernelspec runs."""

from trepl.lua.kernel import LuaKernelApp

if __name__ == "__main__":
    LuaKernelApp.launch_instance()
