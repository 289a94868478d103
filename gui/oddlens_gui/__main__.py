from oddlens_gui.app import main

raise SystemExit(main())
