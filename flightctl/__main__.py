from flightctl.cli.main import main

raise SystemExit(main())
