"""`python -m kyc_cli`, which is how the local stack starts its services."""

from kyc_cli.main import main

if __name__ == "__main__":
    main()
