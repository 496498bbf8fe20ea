<office:document-styles xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0" xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0">
  <office:styles>
    <style:style style:name="Standard" style:family="paragraph">
      <style:paragraph-properties fo:orphans="2" fo:widows="2"/>
      <style:text-properties fo:font-size="12pt" style:font-size-asian="12pt"{% if manuscript.language == "zh-CN" %} style:font-family-asian="SimSun" style:language-asian="zh" style:country-asian="CN"{% endif %}/>
    </style:style>
    <style:style style:name="Text_20_body" style:display-name="Text body" style:family="paragraph" style:parent-style-name="Standard">
      <style:paragraph-properties fo:line-height="120%" fo:margin-top="0pt" {% if manuscript.language == "zh-CN" %}fo:margin-bottom="3pt" fo:text-indent="24pt" fo:text-align="justify"{% elif manuscript.book %}fo:margin-bottom="0pt" fo:text-indent="18pt"{% else %}fo:margin-bottom="8pt"{% endif %}/>
    </style:style>
    <style:style style:name="First_20_paragraph" style:display-name="First paragraph" style:family="paragraph" style:parent-style-name="Text_20_body">
      <style:paragraph-properties {% if manuscript.language != "zh-CN" %}fo:text-indent="0pt"{% endif %}/>
    </style:style>
    <style:style style:name="List" style:family="paragraph" style:parent-style-name="Standard">
      <style:paragraph-properties fo:line-height="120%" fo:margin-top="3pt" fo:margin-bottom="3pt"/>
    </style:style>
    {% for level, size in sizes.items %}
    <style:style style:name="Heading_20_{{ level }}" style:display-name="Heading {{ level }}" style:family="paragraph" style:parent-style-name="Standard" style:next-style-name="Text_20_body" style:default-outline-level="{{ level }}">
      <style:paragraph-properties fo:keep-with-next="always" {% if level == 1 and manuscript.book %}fo:break-before="page" fo:margin-top="60pt" fo:margin-bottom="14pt"{% else %}fo:margin-top="18pt" fo:margin-bottom="8pt"{% endif %}/>
      <style:text-properties fo:font-size="{{ size }}pt" style:font-size-asian="{{ size }}pt" fo:font-weight="bold" style:font-weight-asian="bold"{% if manuscript.language == "zh-CN" %} style:font-family-asian="SimHei"{% endif %}/>
    </style:style>
    {% endfor %}
    <style:style style:name="Cover" style:family="paragraph" style:parent-style-name="Standard" style:master-page-name="Front">
      <style:paragraph-properties fo:text-align="center"/>
    </style:style>
    <style:style style:name="Title" style:family="paragraph" style:parent-style-name="Standard" style:master-page-name="Front">
      <style:paragraph-properties fo:text-align="center" fo:margin-top="180pt" fo:margin-bottom="24pt"/>
      <style:text-properties fo:font-size="28pt" style:font-size-asian="28pt" fo:font-weight="bold" style:font-weight-asian="bold"{% if manuscript.language == "zh-CN" %} style:font-family-asian="SimHei"{% endif %}/>
    </style:style>
    <style:style style:name="Figure" style:family="paragraph" style:parent-style-name="Standard">
      <style:paragraph-properties fo:text-align="center" fo:margin-top="10pt" fo:margin-bottom="10pt"/>
    </style:style>
    <style:style style:name="Bibliography" style:family="paragraph" style:parent-style-name="Standard">
      <style:paragraph-properties fo:margin-left="24pt" fo:text-indent="-24pt" fo:margin-bottom="6pt"/>
    </style:style>
    <style:style style:name="Author" style:family="paragraph" style:parent-style-name="Standard">
      <style:paragraph-properties fo:text-align="center"/>
      <style:text-properties fo:font-size="16pt" style:font-size-asian="16pt"/>
    </style:style>
    <style:style style:name="Contents_20_Heading" style:display-name="Contents Heading" style:family="paragraph" style:parent-style-name="Standard">
      <style:paragraph-properties fo:margin-bottom="14pt" fo:break-before="page"/>
      <style:text-properties fo:font-size="20pt" style:font-size-asian="20pt" fo:font-weight="bold" style:font-weight-asian="bold"{% if manuscript.language == "zh-CN" %} style:font-family-asian="SimHei"{% endif %}/>
    </style:style>
    <style:style style:name="Contents_20_1" style:display-name="Contents 1" style:family="paragraph" style:parent-style-name="Standard">
      <style:paragraph-properties fo:margin-bottom="4pt">
        <style:tab-stops><style:tab-stop style:position="160mm" style:type="right" style:leader-style="dotted" style:leader-text="."/></style:tab-stops>
      </style:paragraph-properties>
    </style:style>
    <style:style style:name="Contents_20_2" style:display-name="Contents 2" style:family="paragraph" style:parent-style-name="Contents_20_1">
      <style:paragraph-properties fo:text-indent="18pt"/>
    </style:style>
    <style:style style:name="Quotations" style:family="paragraph" style:parent-style-name="Standard">
      <style:paragraph-properties fo:margin-left="27pt" fo:margin-right="27pt" fo:margin-top="7pt" fo:margin-bottom="7pt" fo:line-height="120%"/>
      <style:text-properties fo:font-size="11pt" style:font-size-asian="11pt"/>
    </style:style>
    <style:style style:name="Preformatted_20_Text" style:display-name="Preformatted Text" style:family="paragraph" style:parent-style-name="Standard">
      <style:paragraph-properties fo:background-color="#f4f3ee" fo:margin-top="8pt" fo:margin-bottom="8pt" style:contextual-spacing="true"/>
      <style:text-properties style:font-name="Courier New" fo:font-size="10pt" style:font-size-asian="10pt"/>
    </style:style>
    <style:style style:name="Horizontal_20_Line" style:display-name="Horizontal Line" style:family="paragraph" style:parent-style-name="Standard">
      <style:paragraph-properties fo:margin-left="64mm" fo:margin-right="64mm" fo:margin-bottom="14pt" fo:border-bottom="0.5pt solid #888888"/>
    </style:style>
    <style:style style:name="Table_20_Contents" style:display-name="Table Contents" style:family="paragraph" style:parent-style-name="Standard">
      <style:text-properties fo:font-size="11pt" style:font-size-asian="11pt"/>
    </style:style>
    <style:style style:name="Table_20_Heading" style:display-name="Table Heading" style:family="paragraph" style:parent-style-name="Table_20_Contents">
      <style:text-properties fo:font-weight="bold" style:font-weight-asian="bold"/>
    </style:style>
    <style:style style:name="Small_20_Table" style:display-name="Small Table" style:family="paragraph" style:parent-style-name="Table_20_Contents">
      <style:text-properties fo:font-size="8pt" style:font-size-asian="8pt"/>
    </style:style>
    <style:style style:name="Small_20_Table_20_Heading" style:display-name="Small Table Heading" style:family="paragraph" style:parent-style-name="Table_20_Heading">
      <style:text-properties fo:font-size="8pt" style:font-size-asian="8pt"/>
    </style:style>
  </office:styles>
  <office:automatic-styles>
    <style:page-layout style:name="Mpm1">
      <style:page-layout-properties fo:page-width="{{ width }}" fo:page-height="{{ height }}" style:num-format="1" fo:margin-top="25mm" fo:margin-bottom="15mm" fo:margin-left="25mm" fo:margin-right="25mm">
        <style:footnote-sep style:width="0.5pt" style:distance-before-sep="3mm" style:distance-after-sep="1mm" style:line-style="solid" style:adjustment="left" style:rel-width="25%" style:color="#000000"/>
      </style:page-layout-properties>
      <style:footer-style><style:header-footer-properties fo:min-height="10mm" fo:margin-top="5mm"/></style:footer-style>
    </style:page-layout>
  </office:automatic-styles>
  <office:master-styles>
    <style:master-page style:name="Front" style:page-layout-name="Mpm1" style:next-style-name="Standard"/>
  </office:master-styles>
</office:document-styles>
