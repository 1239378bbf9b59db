"""Each list format, on small fictional files that have its traps."""

import gzip
import json
from datetime import date

import pytest

from kyc_screening import BadInput, Birth, Name, read_delta, read_list

NULLS = ",".join(["-0- "] * 7)
SDN = (
    f'10,"KESTRELMORE, Dorian","individual","ALPHA] [BETA",{NULLS},"DOB 23 Sep 1971; '
    "alt. DOB circa 1970; alt. DOB Mar 1960 to Feb 1961; nationality Korea, North; Gender Male; "
    "Passport AB 778812 (Peru) issued 01 Jan 2001; Phone Number 5550100200; a.k.a. 'THE KES\"\r\n"
    f'11,"PARLEY JSC",-0- ,"ALPHA",{NULLS},"Registration ID 1027400000001; SWIFT/BIC PARLRUMM."\r\n'
    "\x1a"
)
FILES = {
    "sdn.csv": SDN,
    "sdn.xml": """<sdnList xmlns="urn:any"><publshInformation>
<Publish_Date>04/06/2024</Publish_Date>
<Record_Count>1</Record_Count></publshInformation>
<sdnEntry><uid>10</uid><firstName>Dorian</firstName>
<lastName>KESTRELMORE</lastName><sdnType>Individual</sdnType><programList><program>ALPHA</program>
</programList><idList><id><idType>Passport</idType><idNumber>AB778812</idNumber></id><id>
<idType>Website</idType><idNumber>example.com</idNumber></id></idList><akaList><aka>
<category>weak</category><lastName>The Kestrel</lastName></aka></akaList><nationalityList>
<nationality><country>Peru</country></nationality></nationalityList>
<dateOfBirthList><dateOfBirthItem>
<dateOfBirth>23 Sep 1971</dateOfBirth></dateOfBirthItem></dateOfBirthList></sdnEntry></sdnList>""",
    "advanced.xml": """<Sanctions xmlns="urn:any"><DateOfIssue><Year>2024</Year><Month>4</Month>
<Day>6</Day></DateOfIssue><ReferenceValueSets><Values><PartyType ID="1">Individual</PartyType>
<PartySubType ID="4" PartyTypeID="1">Unknown</PartySubType><List ID="1">SDN List</List>
<NamePartType ID="1">Last Name</NamePartType><DocNameStatus ID="1">Primary Latin</DocNameStatus>
<FeatureType ID="8">Birthdate</FeatureType><FeatureType ID="10">Nationality Country</FeatureType>
<IDRegDocType ID="1">Passport</IDRegDocType><SanctionsType ID="1">Program</SanctionsType></Values>
</ReferenceValueSets><Location ID="5"><Value>Peru</Value></Location>
<IDRegDocument IDRegDocTypeID="1" IdentityID="7"><IDRegistrationNo>AB778812</IDRegistrationNo>
</IDRegDocument><DistinctParty FixedRef="10"><Profile ID="10" PartySubTypeID="4"><Identity ID="7">
<Alias LowQuality="true"><DocumentedName><NamePartValue>The Kestrel</NamePartValue></DocumentedName>
</Alias><Alias><DocumentedName DocNameStatusID="1"><NamePartValue NamePartGroupID="1">KESTRELMORE
</NamePartValue><NamePartValue>Dorian</NamePartValue></DocumentedName></Alias>
<NamePartGroup ID="1" NamePartTypeID="1"/></Identity><Feature FeatureTypeID="8"><DatePeriod><Start>
<From><Year>1971</Year><Month>9</Month><Day>23</Day></From></Start></DatePeriod></Feature>
<Feature FeatureTypeID="10"><VersionLocation LocationID="5"/></Feature></Profile></DistinctParty>
<SanctionsEntry ProfileID="10" ListID="1"><SanctionsMeasure SanctionsTypeID="1">
<Comment>ALPHA</Comment></SanctionsMeasure></SanctionsEntry></Sanctions>""",
    "un.xml": """<CONSOLIDATED_LIST dateGenerated="2024-04-06T00:00:09Z"><INDIVIDUALS><INDIVIDUAL>
<DATAID>10</DATAID><FIRST_NAME>Dorian</FIRST_NAME><SECOND_NAME>KESTRELMORE</SECOND_NAME>
<UN_LIST_TYPE>ALPHA</UN_LIST_TYPE><NATIONALITY><VALUE>Peru</VALUE></NATIONALITY><INDIVIDUAL_ALIAS>
<QUALITY>Low</QUALITY><ALIAS_NAME>The Kestrel; Kes</ALIAS_NAME></INDIVIDUAL_ALIAS>
<INDIVIDUAL_DATE_OF_BIRTH><DATE>1971-09-23</DATE></INDIVIDUAL_DATE_OF_BIRTH><INDIVIDUAL_DOCUMENT>
<NUMBER>Peruvian passport number AB778812</NUMBER></INDIVIDUAL_DOCUMENT></INDIVIDUAL></INDIVIDUALS>
</CONSOLIDATED_LIST>""",
    "eu.xml": """<export xmlns="urn:any" generationDate="2024-04-06T15:29:22+02:00">
<sanctionEntity logicalId="10"><regulation programme="ALPHA"/><subjectType code="person"/>
<nameAlias firstName="Dorian" lastName="KESTRELMORE" wholeName="Dorian KESTRELMORE"/>
<nameAlias wholeName="The Kestrel" strong="false"/><citizenship countryIso2Code="PE"/>
<birthdate birthdate="1971-09-23"/><birthdate calendarType="ISLAMIC" year="1391"/>
<identification number="AB778812" knownFalse="true"/></sanctionEntity></export>""",
    "eu.csv": "\ufefffileGenerationDate;Entity_LogicalId;Entity_SubjectType;"
    "Entity_Regulation_Programme;NameAlias_WholeName;BirthDate_BirthDate;Identification_Number;"
    "Citizenship_CountryIso2Code\n06/04/2024;10;P;ALPHA;Dorian KESTRELMORE;;;\n"
    "06/04/2024;10;P;ALPHA;The Kestrel;1971-09-23;AB778812;PE\n",
    "uk.xml": """<Designations><DateGenerated>06/04/2024</DateGenerated><Designation>
<UniqueID>10</UniqueID><Names><Name><Name6>The Kestrel</Name6><NameType>Alias</NameType>
<AliasStrength>Low quality a.k.a</AliasStrength></Name><Name><Name1>Dorian</Name1>
<Name6>KESTRELMORE</Name6><NameType>Primary Name</NameType></Name></Names>
<RegimeName>ALPHA</RegimeName>
<IndividualEntityShip>Individual</IndividualEntityShip><DOB>23/09/1971</DOB><DOB>dd/mm/1970</DOB>
<PassportNumber>AB778812</PassportNumber><Nationality>Peru</Nationality>
</Designation></Designations>""",
    "uk.csv": "Report Date: 06-Apr-2024\n"
    "Unique ID,Name 6,Name 1,Name type,Name non-latin script,"
    "Regime Name,Designation Type,D.O.B,Nationality(/ies),Passport number\n"
    "10,The Kestrel,,Alias,,ALPHA,Individual,23/09/1971,Peru,AB778812\n"
    "10,KESTRELMORE,Dorian,Primary Name,Дориан,ALPHA,Individual,23/09/1971,Peru,AB778812\n",
    "ofsi.csv": "Last Updated,06/04/2024\n"
    "Name 6,Name 1,DOB,Nationality,Passport Details,Group Type,"
    "Alias Type,Regime,Group ID\nThe Kestrel,,23/09/1971,(1) Peruvian,,Individual,AKA,ALPHA,10\n"
    "KESTRELMORE,Dorian,00/00/1970,,AB778812 (issued 27.11.2021),Individual,Prime Alias,ALPHA,10\n",
    "csl.csv": "_id,source,entity_number,type,programs,name,end_date,alt_names,nationalities,"
    'dates_of_birth,ids\n10,Specially Designated (SDN),10,Individual,ALPHA,"KESTRELMORE, Dorian",,'
    'The Kestrel,PE,1971-09-23,"PE, 2013-09-09, AB778812, Passport; Male, Gender"\n'
    '10,Denied Persons (DPL),,,,"DORIAN KESTRELMORE",2020-01-31,,,,\n',
    "peps.ftm.json": "\n".join(
        json.dumps({"id": id_, "schema": schema, "properties": properties, **more})
        for id_, schema, properties, more in [
            ("p", "Passport", {"holder": ["old"], "number": ["AB778812"]}, {}),
            (
                "10",
                "Person",
                {"name": ["Dorian KESTRELMORE"], "weakAlias": ["The Kestrel"]}
                | {"birthDate": ["1971-09-23"], "citizenship": ["pe"], "topics": ["sanction"]},
                {"referents": ["old"]},
            ),
            ("s", "Sanction", {"entity": ["10"], "program": ["ALPHA"]}, {}),
            ("20", "Person", {"name": ["Marisol Quillfeather"], "topics": ["role.pep"]}, {}),
            ("30", "Company", {"name": ["Bystander Ltd"]}, {"target": False}),
        ]
    ),
    "Our list.csv": "ID;Surname;First name;Aliases;DOB;Nationality;Passport no;Programme\n"
    "10;KESTRELMORE;Dorian;The Kestrel;23.09.1971;Peru;AB778812;ALPHA\n",
}
NAMES = {
    "sdn.xml": "ofac_sdn",
    "advanced.xml": "ofac_sdn",
    "un.xml": "un",
    "eu.xml": "eu",
    "eu.csv": "eu",
    "uk.xml": "uk",
    "uk.csv": "uk",
    "ofsi.csv": "uk",
    "csl.csv": "us_csl",
    "peps.ftm.json": "peps",
    "Our list.csv": "our_list",
}


@pytest.fixture
def written(tmp_path):
    def write(name, text=None):
        (tmp_path / name).write_bytes((FILES[name] if text is None else text).encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize("file", NAMES)
def test_every_format_gives_the_same_person(written, file):
    watchlist = read_list(written(file))
    entry = watchlist.entries[0]
    assert watchlist.name == NAMES[file]
    assert (entry.id, entry.type, entry.kind) == ("10", "person", "sanction")
    assert entry.name in ("KESTRELMORE, Dorian", "Dorian KESTRELMORE")
    strength = "strong" if file.endswith(".csv") else "weak"
    assert Name("The Kestrel", strength) in entry.names
    assert Birth.of(1971, 9, 23) in entry.births
    assert entry.nationalities == ("PE",)
    assert [each.number for each in entry.identifiers] == ["AB778812"]
    assert "ALPHA" in entry.programs
    undated = file in ("csl.csv", "peps.ftm.json", "Our list.csv")
    assert watchlist.published == (None if undated else date(2024, 4, 6))


def test_ofac_csv_with_its_companion_files(written):
    written("ALT.CSV", '10,1,"aka","KESTREL, Dorian",-0- \r\n\x1a')
    written("sdn_comments.csv", '10,"TREL\'."\r\n')
    watchlist = read_list(written("sdn.csv").parent)
    person, company = watchlist.entries
    assert watchlist.name == "ofac_sdn"
    assert person.names[1:] == (("KESTREL, Dorian", "strong"), ("THE KESTREL", "weak"))
    assert list(map(str, person.births)) == ["1971-09-23", "about 1970", "1960-03-01 to 1961-02-28"]
    assert person.identifiers == (("AB 778812", "Passport", "PE"),)
    assert (person.programs, person.nationalities) == (("ALPHA", "BETA"), ("KP",))
    assert (person.gender, company.type) == ("male", "organisation")
    assert [each.number for each in company.identifiers] == ["1027400000001", "PARLRUMM"]
    assert read_list(written("cons_prim.csv", SDN)).name == "ofac_non_sdn"


def test_the_traps_of_single_formats(written):
    (eu,) = read_list(written("eu.xml")).entries
    assert "about 1971" in map(str, eu.births)
    assert "known to be false" in eu.identifiers[0].label
    assert Birth.of(1970) in read_list(written("uk.xml")).entries[0].births
    ended = read_list(written("csl.csv")).entries[1]
    assert (ended.id, ended.type, ended.programs) == ("10-2", "unknown", ("CSL:DPL",))
    assert ended.remarks.startswith("Listed until 2020-01-31")
    peps = read_list(written("peps.ftm.json"))
    assert [(each.id, each.kind) for each in peps.entries] == [("10", "sanction"), ("20", "pep")]


def test_a_delta_adds_merges_and_removes(written):
    merged = {"id": "40", "schema": "Person", "referents": ["20"], "properties": {"name": ["M Q"]}}
    lines = [{"op": "DEL", "entity": {"id": "10"}}, {"op": "ADD", "entity": merged}]
    delta = written("delta.json", "\n".join(map(json.dumps, lines)))
    assert [each.id for each in read_delta(delta, read_list(written("peps.ftm.json"))).entries] == [
        "40"
    ]
    with pytest.raises(BadInput, match="this is a delta"):
        read_list(delta)


@pytest.mark.parametrize("file", sorted(FILES.keys() - {"Our list.csv"}))
def test_a_truncated_file_is_refused(written, file):
    with pytest.raises(BadInput, match=f"{file}.*truncated"):
        read_list(written(file, FILES[file][:-25]))


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("sdn.csv", "", "empty"),
        ("sdn.csv", SDN.partition("\n")[0] + "\n", "truncated"),
        ("sdn.csv", SDN.replace("11,", "10,"), "2 entries have the ID 10"),
        ("sdn.xml", FILES["sdn.xml"].replace("Count>1", "Count>2"), "has 2 entries, and has 1"),
        ("un.xml", "<CONSOLIDATED_LIST></CONSOLIDATED_LIST>", "no entries"),
        ("un.xml", "<!DOCTYPE html><html>Try later</html>", "not a recognised list"),
        ("a.csv", "colour,size\nred,4\n", "not a recognised list"),
        ("a.json", '{"error": "quota"}', "not a FollowTheMoney entity"),
        ("a.csv", "name,dob\nAda,03/04/1980\n", "row 2: '03/04/1980' is ambiguous"),
        ("a.csv", "id,name\n1,Ada\n2,\n", "row 3: the name is empty"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(written, file, text, cause):
    with pytest.raises(BadInput, match=f"{file}: .*{cause}") as refusal:
        read_list(written(file, text))
    assert file != "sdn.csv" or refusal.value.list_name == "ofac_sdn"


def test_a_version_depends_on_the_content_alone(written, tmp_path):
    (tmp_path / "x.gz").write_bytes(gzip.compress(FILES["csl.csv"].encode()))
    assert read_list(tmp_path / "x.gz").version == read_list(written("csl.csv")).version
    first = read_list(written("a.csv", "name\nAda Specimen\nBo Sample\n"))
    assert (
        read_list(written("b.csv", "Full Name\nBo Sample\nAda Specimen\n")).version == first.version
    )
    assert read_list(written("c.csv", "name\nAda Specimen\n")).version != first.version


def test_each_csv_layout_has_one_encoding(tmp_path):
    def name(text, encoding):
        (tmp_path / "list.csv").write_bytes(text.replace("Dorian", "Šimon").encode(encoding))
        return read_list(tmp_path / "list.csv").entries[0].name

    ofsi = "Last Updated,06/04/2018\nName 6,Name 1,Passport Details,NI Number,Group Type,Group ID\n"
    quoted = '"Date_file;Entity_logical_id;Naal_wholename"\n"06/04/2018;10;Dorian KESTRELMORE"\n'
    assert "Šimon" in name(f"{ofsi}KESTRELMORE,Dorian,,,Individual,10\n", "cp1252")
    assert "Šimon" in name(quoted, "cp1252")
    with pytest.raises(BadInput, match="a spreadsheet has rewritten"):
        name(quoted, "utf-8-sig")
    for text in (FILES["ofsi.csv"], FILES["eu.csv"].lstrip("\ufeff")):
        assert "Šimon" in name(text, "utf-8")
        with pytest.raises(BadInput, match="not UTF-8"):
            name(text, "cp1252")
