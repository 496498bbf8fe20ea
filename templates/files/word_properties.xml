<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<Properties xmlns="http://schemas.openxmlformats.org/officeDocument/2006/custom-properties" xmlns:vt="http://schemas.openxmlformats.org/officeDocument/2006/docPropsVTypes">
{% for name, value in properties.items %}<property fmtid="{D5CDD505-2E9C-101B-9397-08002B2CF9AE}" pid="{{ forloop.counter|add:1 }}" name="{{ name }}"><vt:lpwstr>{{ value }}</vt:lpwstr></property>{% endfor %}
</Properties>
