from sitekb.cli import main

raise SystemExit(main())
