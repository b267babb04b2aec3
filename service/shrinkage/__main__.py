"""python -m shrinkage"""

from shrinkage.cli import main

main()
