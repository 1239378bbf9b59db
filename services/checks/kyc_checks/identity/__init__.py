"""The identity check: is the document valid, and is it the applicant’s?"""
