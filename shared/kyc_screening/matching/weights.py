"""Every number that a score depends on, in points.

What agrees earns points of agreement, more for a rarer word. What differs or is missing earns
points of doubt. At the default threshold, a pair is a hit when its agreement is at least its doubt.
"""

# Agreement: a word of a person's name, by its rank in data/frequencies.txt or else its length.
BY_RANK = {0: 1.5, 1: 3.5, 2: 4.5, 3: 5.5}
BY_LENGTH = (0.0, 2.0, 5.0, 6.5, 11.5, 13.5, 15.0, 19.0, 20.0)
PATRONYMIC = 9.5
SYLLABLE = 6.5  # of a Chinese name
MINOR_WORD = 1.0  # a title, particle or legal form
GENERIC_WORD = 3.0  # such as "Trading"
NUMBER = 8.0
INITIAL = 2.0
UNCOMMON = 7.0
RARE = 12.0  # from here up, one word can be a whole name

# Doubt: two words that are taken for one another.
VARIANT = 2.5
SOUNDS_ALIKE = 2.5
TYPO = 2.5
SIMILAR = 6.0
# More, in proportion to the word's points and to the share of its letters that differ.
SOUND_WEAR = 2.0
WEAR = 2.0
VOWELS_ONLY = 0.7  # the share of the wear that counts, if the consonants are the same
BOTH_KNOWN = 3.5  # more, if each is a well-known name in its own right
SYLLABLES = 3.0  # more again, if they are as short as Hun and Sun
SHORTENED = 8.0
ABBREVIATED = 2.0
UNVOWELLED = 2.5
JOINED = 1.0
JOINT_EDIT = 2.0  # for each letter that differs as well
FIRST_INITIAL = 4.5
LATER_INITIAL = 2.0
REORDERED = 3.0

# Doubt: a part that only one of the names has, by its role (see names.py).
ONLY_LISTED = {"g": 8.5, "m": 3.5, "f": 6.5, "s": 2.5, "i": 1.0, "p": 0.5}
ONLY_SUBJECT = {"g": 7.5, "m": 4.5, "f": 9.0, "s": 4.0, "i": 4.5, "p": 1.0}
ONLY_SUBJECT_BY_RARITY = 0.1  # more, for each point that the word would have earned
ONLY_ONE_ORGANISATION = {"d": 21.0, "c": 6.0, "n": 24.0, "l": 0.5}
NO_GIVEN_NAME = 7.0  # more, if none of the listed given names is matched
NO_FAMILY_NAME = 3.0
# Doubt: each name has a part that the other lacks.
CONTRADICTION = 2.0  # in the same place
RELATIVE = 7.0  # more, if it is what tells relatives apart: the first given name or a patronymic
DIVERGENCE = 2.0  # in different places
SLIGHT = 1.0  # a difference with no more doubt than this is not counted below
FURTHER_DIFFERENCE = 1.25  # for each difference after the first
NOTHING_SURE = 4.5  # every pair of words needs a letter changed
WEAK_ALIAS = 17.0
OTHER_TYPE = 6.0  # screened as a person, listed as an organisation

# The other details: agreement if positive, doubt if negative.
SAME_BIRTH_DATE = 10.0
BIRTH_IN_RANGE = 3.0
BIRTH_SLIP = 1.0  # day and month exchanged, or one digit wrong
BIRTH_NEAR = -4.0
BIRTH_FAR = -18.0
NEAR_YEARS = 2
ABOUT_YEARS = 3  # how far "circa" reaches
SAME_NATIONALITY = 1.5
OTHER_NATIONALITY = -3.0
SAME_GENDER = 0.25
OTHER_GENDER = -5.0
SAME_IDENTIFIER = 30.0

# The scale. Agreement and doubt in balance score 0.8; a name with no doubt scores 0.95.
BALANCE = 0.8
SAME_NAME = 0.95
IDENTIFIER_ALONE = 0.9
