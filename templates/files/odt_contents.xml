<text:table-of-content text:name="Contents">
  <text:table-of-content-source text:outline-level="2">
    <text:index-title-template text:style-name="Contents_20_Heading">{{ manuscript.contents_title }}</text:index-title-template>
    {% for level in "12" %}
    <text:table-of-content-entry-template text:outline-level="{{ level }}" text:style-name="Contents_20_{{ level }}">
      <text:index-entry-link-start/><text:index-entry-text/><text:index-entry-tab-stop style:type="right" style:leader-char="."/><text:index-entry-page-number/><text:index-entry-link-end/>
    </text:table-of-content-entry-template>
    {% endfor %}
  </text:table-of-content-source>
  <text:index-body>
    <text:index-title text:name="Contents_Head"><text:p text:style-name="Contents_20_Heading">{{ manuscript.contents_title }}</text:p></text:index-title>
    {% for heading in manuscript.contents %}
    <text:p text:style-name="Contents_20_{{ heading.level }}">{{ heading.text }}<text:tab/><text:bookmark-ref text:reference-format="page" text:ref-name="{{ heading.anchor }}"/></text:p>
    {% endfor %}
  </text:index-body>
</text:table-of-content>
