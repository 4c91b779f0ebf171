"""`python -m palace.hooks` is the `palace-hook` command."""

from palace.hooks.main import main

if __name__ == "__main__":
    main()
