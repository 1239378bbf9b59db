"""The sanctions check: is any of the application’s subjects on a list?"""
