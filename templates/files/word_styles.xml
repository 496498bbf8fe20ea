<w:styles xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
  {# Word refuses a file whose properties are out of the standard's order. #}
  <w:docDefaults>
    <w:rPrDefault>
      <w:rPr>
        <w:rFonts w:ascii="Times New Roman" w:hAnsi="Times New Roman" w:cs="Times New Roman" w:eastAsia="{% if manuscript.language == 'ja' %}MS Mincho{% elif manuscript.language == 'ko' %}Batang{% else %}SimSun{% endif %}"/>
        <w:sz w:val="24"/><w:szCs w:val="24"/>
        <w:lang w:val="en-US" w:eastAsia="{% if manuscript.language == 'ja' %}ja-JP{% elif manuscript.language == 'ko' %}ko-KR{% else %}zh-CN{% endif %}"/>
      </w:rPr>
    </w:rPrDefault>
    <w:pPrDefault><w:pPr><w:widowControl/><w:spacing w:after="160" w:line="288" w:lineRule="auto"/></w:pPr></w:pPrDefault>
  </w:docDefaults>
  <w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/></w:style>
  <w:style w:type="paragraph" w:styleId="BodyText">
    <w:name w:val="Body Text"/><w:basedOn w:val="Normal"/><w:qFormat/>
    <w:pPr>
      {% if manuscript.language == "zh-CN" %}<w:spacing w:after="60"/><w:ind w:firstLine="480" w:firstLineChars="200"/><w:jc w:val="both"/>
      {% elif manuscript.book %}<w:spacing w:after="0"/><w:ind w:firstLine="360"/>{% endif %}
    </w:pPr>
  </w:style>
  <w:style w:type="paragraph" w:customStyle="1" w:styleId="FirstParagraph">
    <w:name w:val="First Paragraph"/><w:basedOn w:val="BodyText"/><w:next w:val="BodyText"/><w:qFormat/>
    <w:pPr>{% if manuscript.language != "zh-CN" %}<w:ind w:firstLine="0"/>{% endif %}</w:pPr>
  </w:style>
  <w:style w:type="paragraph" w:customStyle="1" w:styleId="Compact">
    <w:name w:val="Compact"/><w:basedOn w:val="Normal"/><w:qFormat/>
    <w:pPr><w:spacing w:before="50" w:after="50" w:line="259" w:lineRule="auto"/><w:ind w:firstLine="0" w:firstLineChars="0"/></w:pPr>
  </w:style>
  <w:style w:type="paragraph" w:customStyle="1" w:styleId="SmallTable">
    <w:name w:val="Small Table"/><w:basedOn w:val="Compact"/>
    <w:rPr><w:sz w:val="16"/><w:szCs w:val="16"/></w:rPr>
  </w:style>
  <w:style w:type="paragraph" w:customStyle="1" w:styleId="SmallTableHeading">
    <w:name w:val="Small Table Heading"/><w:basedOn w:val="SmallTable"/>
  </w:style>
  {% for level, size in sizes.items %}
  <w:style w:type="paragraph" w:styleId="Heading{{ level }}">
    <w:name w:val="heading {{ level }}"/><w:basedOn w:val="Normal"/><w:next w:val="FirstParagraph"/><w:qFormat/>
    <w:pPr><w:keepNext/><w:keepLines/><w:spacing w:before="{% if level == 1 and manuscript.book %}1200{% else %}360{% endif %}" w:after="{% if level == 1 %}280{% else %}140{% endif %}" w:line="252" w:lineRule="auto"/><w:outlineLvl w:val="{{ level|add:-1 }}"/></w:pPr>
    <w:rPr>{% if manuscript.language == "zh-CN" %}<w:rFonts w:eastAsia="SimHei"/>{% endif %}<w:b/><w:bCs/><w:sz w:val="{{ size }}"/><w:szCs w:val="{{ size }}"/></w:rPr>
  </w:style>
  {% endfor %}
  <w:style w:type="paragraph" w:styleId="Title">
    <w:name w:val="Title"/><w:basedOn w:val="Normal"/><w:qFormat/>
    <w:pPr><w:spacing w:before="3600" w:after="480"/><w:jc w:val="center"/></w:pPr>
    <w:rPr>{% if manuscript.language == "zh-CN" %}<w:rFonts w:eastAsia="SimHei"/>{% endif %}<w:b/><w:bCs/><w:sz w:val="56"/><w:szCs w:val="56"/></w:rPr>
  </w:style>
  <w:style w:type="paragraph" w:customStyle="1" w:styleId="Author">
    <w:name w:val="Author"/><w:basedOn w:val="Normal"/><w:qFormat/>
    <w:pPr><w:jc w:val="center"/></w:pPr>
    <w:rPr><w:sz w:val="32"/><w:szCs w:val="32"/></w:rPr>
  </w:style>
  <w:style w:type="paragraph" w:customStyle="1" w:styleId="Cover">
    <w:name w:val="Cover"/><w:basedOn w:val="Normal"/><w:qFormat/>
    <w:pPr><w:spacing w:after="0" w:line="240" w:lineRule="auto"/><w:jc w:val="center"/></w:pPr>
  </w:style>
  <w:style w:type="paragraph" w:customStyle="1" w:styleId="Figure">
    <w:name w:val="Figure"/><w:basedOn w:val="Normal"/><w:next w:val="BodyText"/><w:qFormat/>
    <w:pPr><w:spacing w:before="200" w:after="200" w:line="240" w:lineRule="auto"/><w:jc w:val="center"/></w:pPr>
  </w:style>
  <w:style w:type="paragraph" w:styleId="TOCHeading">
    <w:name w:val="TOC Heading"/><w:basedOn w:val="Normal"/><w:qFormat/>
    <w:pPr><w:keepNext/><w:spacing w:after="280"/></w:pPr>
    <w:rPr>{% if manuscript.language == "zh-CN" %}<w:rFonts w:eastAsia="SimHei"/>{% endif %}<w:b/><w:bCs/><w:sz w:val="40"/><w:szCs w:val="40"/></w:rPr>
  </w:style>
  <w:style w:type="paragraph" w:styleId="TOC1">
    <w:name w:val="toc 1"/><w:basedOn w:val="Normal"/><w:qFormat/>
    <w:pPr><w:tabs><w:tab w:val="right" w:leader="dot" w:pos="{{ width|stringformat:'d' }}"/></w:tabs><w:spacing w:after="80"/></w:pPr>
  </w:style>
  <w:style w:type="paragraph" w:styleId="TOC2">
    <w:name w:val="toc 2"/><w:basedOn w:val="Normal"/><w:qFormat/>
    <w:pPr><w:tabs><w:tab w:val="right" w:leader="dot" w:pos="{{ width|stringformat:'d' }}"/></w:tabs><w:spacing w:after="80"/><w:ind w:left="360"/></w:pPr>
  </w:style>
  <w:style w:type="paragraph" w:styleId="BlockText">
    <w:name w:val="Block Text"/><w:basedOn w:val="Normal"/><w:next w:val="BodyText"/><w:qFormat/>
    <w:pPr><w:spacing w:before="140" w:after="140"/><w:ind w:left="540" w:right="540" w:firstLine="0" w:firstLineChars="0"/></w:pPr>
    <w:rPr><w:sz w:val="22"/><w:szCs w:val="22"/></w:rPr>
  </w:style>
  <w:style w:type="paragraph" w:customStyle="1" w:styleId="BlockText2">
    <w:name w:val="Block Text 2"/><w:basedOn w:val="BlockText"/><w:pPr><w:ind w:left="1080"/></w:pPr>
  </w:style>
  <w:style w:type="paragraph" w:customStyle="1" w:styleId="BlockText3">
    <w:name w:val="Block Text 3"/><w:basedOn w:val="BlockText"/><w:pPr><w:ind w:left="1620"/></w:pPr>
  </w:style>
  <w:style w:type="paragraph" w:customStyle="1" w:styleId="SourceCode">
    <w:name w:val="Source Code"/><w:basedOn w:val="Normal"/><w:qFormat/>
    <w:pPr><w:shd w:val="clear" w:color="auto" w:fill="F4F3EE"/><w:spacing w:before="160" w:after="160" w:line="240" w:lineRule="auto"/><w:ind w:firstLine="0" w:firstLineChars="0"/></w:pPr>
  </w:style>
  <w:style w:type="paragraph" w:customStyle="1" w:styleId="SceneBreak">
    <w:name w:val="Scene Break"/><w:basedOn w:val="Normal"/><w:next w:val="FirstParagraph"/><w:qFormat/>
    <w:pPr><w:spacing w:after="280" w:line="240" w:lineRule="auto"/><w:ind w:left="3600" w:right="3600"/></w:pPr>
  </w:style>
  <w:style w:type="paragraph" w:styleId="Bibliography">
    <w:name w:val="Bibliography"/><w:basedOn w:val="Normal"/><w:qFormat/>
    <w:pPr><w:spacing w:after="100"/><w:ind w:left="480" w:hanging="480"/></w:pPr>
  </w:style>
  <w:style w:type="paragraph" w:styleId="FootnoteText">
    <w:name w:val="footnote text"/><w:basedOn w:val="Normal"/><w:qFormat/>
    <w:pPr><w:spacing w:after="60" w:line="240" w:lineRule="auto"/><w:ind w:firstLine="0" w:firstLineChars="0"/></w:pPr>
    <w:rPr><w:sz w:val="20"/><w:szCs w:val="20"/></w:rPr>
  </w:style>
  <w:style w:type="paragraph" w:customStyle="1" w:styleId="FootnoteBlockText">
    <w:name w:val="Footnote Block Text"/><w:basedOn w:val="FootnoteText"/><w:qFormat/>
    <w:pPr><w:ind w:left="480"/></w:pPr>
  </w:style>
  <w:style w:type="paragraph" w:styleId="CommentText">
    <w:name w:val="annotation text"/><w:basedOn w:val="Normal"/><w:qFormat/>
    <w:rPr><w:sz w:val="20"/><w:szCs w:val="20"/></w:rPr>
  </w:style>
  <w:style w:type="paragraph" w:styleId="Footer">
    <w:name w:val="footer"/><w:basedOn w:val="Normal"/><w:qFormat/>
    <w:pPr><w:spacing w:after="0"/><w:jc w:val="center"/></w:pPr>
    <w:rPr><w:sz w:val="20"/><w:szCs w:val="20"/></w:rPr>
  </w:style>
  <w:style w:type="character" w:styleId="VerbatimChar">
    <w:name w:val="Verbatim Char"/>
    <w:rPr><w:rFonts w:ascii="Courier New" w:hAnsi="Courier New" w:cs="Courier New"/><w:sz w:val="20"/><w:szCs w:val="20"/></w:rPr>
  </w:style>
  <w:style w:type="character" w:styleId="FootnoteReference">
    <w:name w:val="footnote reference"/>
    <w:rPr><w:vertAlign w:val="superscript"/></w:rPr>
  </w:style>
  <w:style w:type="character" w:styleId="CommentReference">
    <w:name w:val="annotation reference"/>
    <w:rPr><w:sz w:val="16"/><w:szCs w:val="16"/></w:rPr>
  </w:style>
  <w:style w:type="character" w:styleId="Hyperlink">
    <w:name w:val="Hyperlink"/>
    <w:rPr><w:color w:val="22655B"/><w:u w:val="single"/></w:rPr>
  </w:style>
  <w:style w:type="table" w:customStyle="1" w:styleId="Table">
    <w:name w:val="Table"/>
    <w:tblPr>
      <w:tblBorders>{% for side in sides %}<w:{{ side }} w:val="single" w:sz="4" w:space="0" w:color="BBBBBB"/>{% endfor %}</w:tblBorders>
      <w:tblCellMar><w:left w:w="108" w:type="dxa"/><w:right w:w="108" w:type="dxa"/></w:tblCellMar>
    </w:tblPr>
    <w:tblStylePr w:type="firstRow">
      <w:rPr><w:b/><w:bCs/></w:rPr>
      <w:tcPr><w:shd w:val="clear" w:color="auto" w:fill="F4F3EE"/></w:tcPr>
    </w:tblStylePr>
  </w:style>
</w:styles>
