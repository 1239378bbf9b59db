"""The address check: does a recent document put the applicant at the declared address?"""
