import sys

from laser_cli.main import main

sys.exit(main())
