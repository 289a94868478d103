"""Opens the Oddlens window: python main.py [PATH]"""

from oddlens_gui.app import main

if __name__ == "__main__":
    raise SystemExit(main())
