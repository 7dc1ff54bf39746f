from imagetrans.cli import main

raise SystemExit(main())
