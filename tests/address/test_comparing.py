import pytest
from hypothesis import given
from hypothesis import strategies as st

from kyc_documents.address.components import Address, compare_address
from kyc_documents.address.countries import fault_in
from kyc_documents.address.names import Name, match_name


def agrees(declared, printed, by_ocr=False):
    lines, city, region, code, country = declared.split("|")
    address = Address(tuple(lines.split(";")), city, region or None, code or None, country)
    return all(each.agrees for each in compare_address(address, printed.split(";"), by_ocr))


MG = "12 MG Road|Bengaluru|Karnataka|560001|IN"
FLAT = "Flat 4;12 High Street|Leeds||LS1 4AB|GB"
US = "480 N Main St;Apt 12|Portland|Oregon|97205|US"


@pytest.mark.parametrize(
    ("declared", "printed"),
    [
        (MG, "12 M.G. Rd, Bangalore 560 001"),
        (MG, "#12, Mahatma Gandhi Road;Ashok Nagar;BENGALURU - 560001;KA"),
        (MG, "S/O Ravi Rao;H.No. 12, M G Road, Near City Mall;Bangalore;PIN: 560001"),
        (MG, "12 MG Road Ashok Nagar Bengaluru 560001"),
        (MG, "No.12 MG ROAD BANGALORE KARNATAKA INDIA 560001"),
        ("12 MG Road, Bengaluru 560001|Bengaluru||560001|IN", "12 MG Rd;Bangalore 560001"),
        (
            "B-204, Lotus Towers;Sector 21|Gurgaon||122016|IN",
            "Flat B 204 Lotus Towers, Sec-21;Gurugram 122016",
        ),
        (
            "45, 2nd Floor, 5th Cross;Indira Nagar|Mysuru||570001|IN",
            "45, Fifth Cross, Floor 2;Indiranagar;Mysore 570001",
        ),
        ("7 Park Street|Kolkata|West Bengal|700016|IN", "7 Park St;Calcutta 700016;WB"),
        ("9 Ring Road|New Delhi|Delhi|110024|IN", "9 Ring Rd;New Delhi, Delhi 110024"),
        (FLAT, "Apartment 4, 12 High St;Headingley;LEEDS;West Yorkshire;LS14AB"),
        (FLAT, "12 High Street, Flat 4;Leeds LS1 4AB"),
        (FLAT, "Flat 4 12 High Street Leeds LS1 4AB"),
        ("221B Baker Street|London||NW1 6XE|GB", "221 b Baker St.;London;NW1 6XE"),
        ("3 London Road|London||SE1 6JZ|GB", "3 London Rd;London SE1 6JZ"),
        ("Rose Cottage;Mill Lane|Ely||CB7 4AA|GB", "ROSE COTTAGE, MILL LN, ELY, CB7 4AA"),
        ("5 St John's Road|Bath||BA2 6PT|GB", "5 Saint Johns Rd;Bath BA2 6PT"),
        (US, "480 NORTH MAIN STREET #12;PORTLAND OR 97205-1234"),
        (US, "480 N. Main St., Apt. #12;Portland, OR 97205;USA"),
        ("4 Elm St|Miami|FL|33101|US", "4 Elm St;Miami, FL 33101"),
        ("1600 Elm Ave NW|Washington|DC|20500|US", "1600 Elm Avenue N.W.;Washington, D.C. 20500"),
        ("10001 5th Avenue|New York|NY|10001|US", "10001 Fifth Ave;New York, New York 10001"),
        ("Unit 3;58 Ocean Parade|Carlton|VIC|3053|AU", "3/58 Ocean Pde;CARLTON VIC 3053"),
        ("915 Oak Avenue;Unit 4|Ottawa|ON|K1N 6N5|CA", "4-915 Oak Ave;Ottawa ON  K1N6N5"),
        ("Hauptstraße 5a|München||80331|DE", "Hauptstr. 5 A;D-80331 Muenchen"),
        ("Goethe Strasse 5|Köln||50667|DE", "Goethestraße 5;50667 KÖLN"),
        ("8 rue de l'Église|Lyon||69003|FR", "8, RUE DE L EGLISE;69003 LYON CEDEX 03"),
        ("Calle Mayor 12, 3º B|Madrid||28013|ES", "C/ Mayor, 12, 3ºB;28013 Madrid"),
        ("Via Lunga 4|Rome|RM|00184|IT", "VIA LUNGA, 4;00184 ROMA RM"),
        ("8 Palm Road;#12-34|Singapore||238801|SG", "8 PALM RD #12-34;SINGAPORE 238801"),
        ("4 Quay St|Dublin||D02 X285|IE", "4 Quay Street;Dublin 2;D02X285"),
        ("Kerkstraat 12|Amsterdam||1017 GC|NL", "Kerkstraat 12;1017GC AMSTERDAM"),
        ("Villa 7, Palm Street|Dubai|||AE", "Villa 7;Palm St;Dubai"),
    ],
)
def test_one_address_however_it_is_written(declared, printed):
    assert agrees(declared, printed)


@pytest.mark.parametrize(
    ("declared", "printed"),
    [
        *(
            (MG, f"{street}, Bengaluru 560001")
            for street in (
                *("21 MG Road", "112 MG Road", "12A MG Road", "12/1 MG Road", "12-14 MG Road"),
                *("MG Road", "12 MG Lane", "12 KG Road", "12 Old MG Road", "12 MG Road West"),
                *("Flat 3, 12 MG Road", "Flat 12, MG Road", "12 Church Street, MG Road", "12"),
                *("12 MG Cross Road", "1 2 MG Road"),
            )
        ),
        (MG, "12 MG Road, Bengaluru 560002"),
        (MG, "12 MG Road, Bengaluru 5600011"),
        (MG, "12 MG Road, Bengaluru"),
        (MG, "12 MG Road, Pune 560001"),
        (MG, "12 MG Road, Bengaluru, Kerala 560001"),
        (MG, "12 MG Road, Bengaluru 560002;PO Box 560001"),
        (FLAT, "Flat 12, 4 High Street;Leeds LS1 4AB"),
        (FLAT, "4 High Street, Flat 12;Leeds LS1 4AB"),
        (FLAT, "Flat 4A, 12 High Street;Leeds LS1 4AB"),
        (FLAT, "12 High Street;Leeds LS1 4AB"),
        (FLAT, "12/4 High Street;Leeds LS1 4AB"),
        (FLAT, "Flat 4, 12 High Street;Leeds LS1 4AD"),
        (FLAT, "Flat 4, 12 High Street;Leeds LS11 4AB"),
        ("Flat E;12 High St|Leeds||LS1 4AB|GB", "Flat W, 12 High St;Leeds LS1 4AB"),
        ("12 High St|Leeds||LS1 4AB|GB", "Basement Flat, 12 High St;Leeds LS1 4AB"),
        ("12 High St|Leeds||LS1 4AB|GB", "12 High St;Leeds LS1 4AB;Flat 2"),
        ("12 High St|Leeds||LS1 4AB|GB", "12 High St;Leeds LS1 4AB;Basement Flat"),
        ("Rose Cottage;Mill Lane|Ely||CB7 4AA|GB", "Ivy Cottage, Mill Lane, Ely, CB7 4AA"),
        ("Rose Cottage;Mill Lane|Ely||CB7 4AA|GB", "Mill Lane, Ely, CB7 4AA"),
        (
            "Flat 1, Ash Court;2 Mill Lane|Ely||CB7 4AA|GB",
            "Flat 1, Elm Court;2 Mill Lane;Ely CB7 4AA",
        ),
        (US, "480 S Main St Apt 12;Portland OR 97205"),
        (US, "480 Main St Apt 12;Portland OR 97205"),
        ("4 Elm St|Salem|OR|97301-1111|US", "4 Elm St;Salem OR 97301-2222"),
        ("4 W 42nd St|New York|NY|10036|US", "42 W 4th St;New York NY 10036"),
        ("Block C, 4 Hill Road|Pune||411001|IN", "Block D, 4 Hill Road;Pune 411001"),
        ("House 4, Sector 21|Noida||201301|IN", "House 21, Sector 4;Noida 201301"),
        ("8 rue Haute|Lyon||69003|FR", "8 bis rue Haute;69003 Lyon"),
    ],
)
def test_another_address_is_not_the_declared_one(declared, printed):
    assert not agrees(declared, printed)


@pytest.mark.parametrize(
    "more",
    [
        *(", Basement Flat", ", Ground Floor Flat", ", Ground Floor", ", Flat II", ", Apt PH"),
        *(" Apt Rear", ", Penthouse", ", Oak Road", " Cottages", " Mews", " Extension"),
    ],
)
def test_words_on_one_side_may_not_name_another_home(more):
    plain, longer = "12 Park Road", f"12 Park Road{more}"
    assert not agrees(f"{plain}|Leeds||LS1 4AB|GB", f"{longer};Leeds LS1 4AB")
    assert not agrees(f"{longer}|Leeds||LS1 4AB|GB", f"{plain};Leeds LS1 4AB")
    assert agrees(f"{longer}|Leeds||LS1 4AB|GB", f"{longer};Leeds LS1 4AB")


def test_ocr_may_confuse_a_letter_with_a_digit_but_not_two_digits():
    assert agrees(MG, "12MG R0AD,Bengaluru56O001", by_ocr=True)
    assert not agrees(MG, "12 MG Road, Bengaluru 560007", by_ocr=True)


@given(st.text(max_size=60), st.text(max_size=60))
def test_no_text_is_an_address_without_the_postcode(line, printed):
    address = Address((line,), "Leeds", None, "LS1 4AB", "GB")
    assert not all(each.agrees for each in compare_address(address, [printed], False))
    match_name(Name(line, printed), printed + line, "GB", True)


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        *((each, "full") for each in ("JOHN PAUL SMITH", "Mr. John Smith", "Smith, John P.")),
        *(
            (each, "full")
            for each in ("MrJohn Smith", "John & Mary Smith", "Ann Lee and John Smith")
        ),
        *(
            (each, "initials")
            for each in ("Mr J Smith", "J.P. Smith", "JP SMITH", "Mr & Mrs J Smith")
        ),
        *((each, None) for each in ("Joan Smith", "John Smyth", "John Smithson", "Johnny Smith")),
        *((each, None) for each in ("John Peter Smith", "Paul Smith", "Mr Smith", "Mrs J Smith")),
        *(
            (each, None)
            for each in ("John Smith Jr", "John Smith-Jones", "John Smith Plumbing Ltd")
        ),
        *(
            (each, None)
            for each in ("John Lee & Mary Smith", "K Smith", "Estate of John Smith", "")
        ),
    ],
)
def test_names(printed, expected):
    assert match_name(Name("John Paul", "Smith", "male"), printed, "GB", False) == expected


@pytest.mark.parametrize(
    ("name", "printed", "country", "expected"),
    [
        (Name("Jürgen", "Weiß"), "Herrn JUERGEN WEISS", "DE", "full"),
        (Name("Émile", "D'Aubrac"), "M. Emile D AUBRAC", "FR", "full"),
        (Name("John", "Smith"), "M. John Smith", "GB", None),
        (Name("John", "Smith"), "John Smith Plumbing", "GB", None),
        (Name("John", "Smith"), "John Smith Jones", "GB", None),
        (Name("Jean", "Roux"), "Jean-Pierre Roux", "FR", None),
        (Name("Ravi", "Kumar"), "Ravi Kumar Sharma", "IN", None),
        (Name("Ravi", "Kumar"), "Ravi Kumar S/O Mohan Lal", "IN", "full"),
        (Name("Ravi", "Kumar"), "Mohan Lal S/O Ravi Kumar", "IN", None),
        (Name("John", "Power"), "John & Mary Power", "GB", "full"),
        (Name("Angus", "McAllery"), "Angus McAllery", "GB", "full"),
        (Name("", "Sukarni"), "Ms Sukarni", "ID", "full"),
        (Name("", "Tea & Co Limited", is_company=True), "TEA AND CO. LTD", "GB", "full"),
        (Name("", "Tea Ltd", is_company=True), "Tea Holdings Ltd", "GB", None),
    ],
)
def test_names_of_other_shapes(name, printed, country, expected):
    assert match_name(name, printed, country, False) == expected


@pytest.mark.parametrize(
    ("country", "region", "code", "fault"),
    [
        ("IN", None, "560 001", None),
        ("IN", "KA", "560001", None),
        ("IN", "Orissa", "751001", None),
        ("GB", "Anyshire", "ls14ab", None),
        ("US", "new york", "100011234", None),
        ("AE", None, None, None),
        ("XK", None, "10000", None),
        ("IN", None, "5600", "form"),
        ("IN", None, "--", "form"),
        ("GB", None, "12345", "form"),
        ("IN", "Kerala", "110001", "not in the declared state"),
        ("US", "Narnia", "97205", "not one of US"),
        ("DE", None, None, "postcode is needed"),
    ],
)
def test_declared_addresses_are_validated_for_their_country(country, region, code, fault):
    found = fault_in(country, region, code)
    assert found is None if fault is None else fault in found
