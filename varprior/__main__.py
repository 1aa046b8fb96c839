import sys

from varprior.cli import main

sys.exit(main())
