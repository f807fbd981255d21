import htsjdk.variant.variantcontext.Genotype;
import htsjdk.variant.variantcontext.VariantContext;
import htsjdk.variant.vcf.VCFFileReader;
import java.nio.file.Path;

/** Prints each sample's calls in some VCF files, as GATK and Picard would read them. */
public class ReadVcf {
    public static void main(String[] files) {
        for (String file : files) {
            try (VCFFileReader reader = new VCFFileReader(Path.of(file), false)) {
                for (VariantContext raw : reader) {
                    VariantContext site = raw.fullyDecode(reader.getFileHeader(), false);
                    for (Genotype sample : site.getGenotypes()) {
                        if (sample.hasExtendedAttribute("LOG2")) {
                            System.out.printf(
                                "%s|%d|%d|%s|%s|%s%n", site.getContig(), site.getStart(),
                                site.getEnd(), site.getStructuralVariantType(),
                                sample.getSampleName(), sample.getExtendedAttribute("LOG2"));
                        }
                    }
                }
            }
        }
    }
}
