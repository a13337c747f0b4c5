"""``python -m eigenbrain``."""

from eigenbrain.cli import main

if __name__ == "__main__":
    main()
