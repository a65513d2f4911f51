import { Parser } from "@oclif/core";
import { expect } from "chai";
import { FILTER_NAMES, filterFlags, parseDuration, parseFilter, parseGrouping } from "../../dist/filters/index.js";

const fromQuery = (query: string) => parseFilter(new URLSearchParams(query));

describe("filters", () => {
  it("reads flags and a URL's query alike", async () => {
    const values = [
      ["run", "r1"],
      ["since", "2027-01-01"],
      ["until", "2027-01-01"],
      ["direction", "out"],
      ["direction", "none"],
      ["money", "paid"],
      ["payee", "0xAb"],
      ["payer", "me"],
      ["resource-host", "GPU.example.com"],
      ["tag", "team=a=b"],
      ["tag", "__proto__=x"],
      ["finding", "unknown"],
    ];
    const argv = [...values.flatMap(([name, value]) => [`--${name}`, value]), "--no-test"];
    const { flags } = await Parser.parse(argv, { flags: filterFlags });
    expect(Object.keys(flags)).to.have.members([...FILTER_NAMES]);
    expect(parseFilter(new URLSearchParams([...values, ["test", "false"]]))).to.eql(parseFilter(flags));
    expect(parseFilter(flags)).to.eql({
      run: "r1",
      since: Date.parse("2027-01-01T00:00:00.000Z"),
      until: Date.parse("2027-01-01T23:59:59.999Z"),
      direction: ["out", null],
      money: "paid",
      payee: "0xAb",
      payer: "me",
      resourceHost: "gpu.example.com",
      tags: JSON.parse('{"team":"a=b","__proto__":"x"}'),
      finding: "unknown",
      test: false,
    });
  });

  it("is empty when nothing is given", async () => {
    expect(parseFilter((await Parser.parse([], { flags: filterFlags })).flags)).to.eql({});
  });

  for (const [query, message] of [
    ["since=yesterday", "neither a day nor a time"],
    ["since=2027-01-02T10:00", "with a zone"],
    ["since=2027-02-30", "neither a day nor a time"],
    ["since=2027-01-02&until=2027-01-01", "later than"],
    ["money=payed", 'did you mean "paid"'],
    ["direction=sideways", "expected one of out, in"],
    ["payee=", "--payee is empty"],
    ["payee=a&payee=b", "more than once"],
    ["tag=team", "not NAME=VALUE"],
    ["tag=team%3Da&tag=team%3Db", "two values"],
  ]) {
    it(`refuses ${query}`, () => expect(() => fromQuery(query)).to.throw(message));
  }

  it("reads a grouping", () => {
    expect([undefined, "month", "tag:team"].map((text) => parseGrouping(text))).to.eql(["payee", "month", "tag:team"]);
    expect(() => parseGrouping("mnth")).to.throw('did you mean "month"');
    expect(() => parseGrouping("tag:")).to.throw("tag:NAME");
  });

  it("reads a length of time", () => {
    expect(["0", "90s", "15m", "1.5h"].map((text) => parseDuration("--grace", text))).to.eql([0, 9e4, 9e5, 54e5]);
    for (const text of ["15", "-1m", "soon"]) expect(() => parseDuration("--grace", text)).to.throw("length of time");
  });
});
